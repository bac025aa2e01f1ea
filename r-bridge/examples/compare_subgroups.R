trial <- read_trial("example:gbsg2")
forest <- compare_subgroups(
  Surv(time, cens) ~ menostat + tgrade, data = trial, by = list(age = c(50, 60), "pnodes > 3"),
  treatment = "horTh", control = "no", better = "higher"
)
forest
tidy(forest)
plot(forest)
