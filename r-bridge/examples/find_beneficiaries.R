trial <- simulate_substance_use_trial()
fit <- find_beneficiaries(
  trial, outcome = "abstinent", better = "higher", relapse = "relapse",
  treatment = "arm", control = "CAU", covariates = c("age", "drug", "confidence", "days_worked")
)
fit
table(fit$labels)
head(predict(fit, trial))
