trial <- read_trial("example:gbsg2")
fit <- find_subgroup(
  trial, outcome = "time", event = "cens", horizon = 1825, better = "higher",
  treatment = "horTh", control = "no", covariates = c("age", "tsize", "pnodes", "progrec")
)
fit
fit$p_heterogeneity
fit$gain$estimate
table(predict(fit, trial))
