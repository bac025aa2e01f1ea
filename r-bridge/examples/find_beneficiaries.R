trial <- simulate_substance_use_trial()
fit <- find_beneficiaries(
  abstinent ~ age + drug + confidence + days_worked, data = trial, better = "higher",
  relapse = "relapse", treatment = "arm", control = "CAU"
)
fit
table(fit$labels)
head(predict(fit, trial))
evaluate(fit, simulate_substance_use_trial(seed = 1))
