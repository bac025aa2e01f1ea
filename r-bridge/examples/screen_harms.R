safety <- simulate_safety_database()
screen <- screen_harms(
  safety$patients, safety$events, id = "patient", treatment = "arm", control = "Placebo",
  term = "term", group = "organ_class", covariates = ~ sex + age
)
screen
head(tidy(screen))
