sizes <- tumor_sizes(
  simulate_lung_scans(), id = "patient", time = "week", size = "diameter", lesion = "lesion",
  visits = c(6, 12)
)
head(sizes)
