trial <- read_trial("example:gbsg2")
fit <- find_subgroup(
  Surv(time, cens) ~ age + tsize + pnodes + progrec, data = trial,
  treatment = "horTh", control = "no", better = "higher"
)
fit
tidy(fit)
fit$ranking
table(predict(fit, trial))
