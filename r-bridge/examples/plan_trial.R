trial <- simulate_randomized_trial(600, theta = 1)
fit <- find_subgroup(outcome ~ x1 + x2 + x3, data = trial, treatment = "treatment", better = "higher")
plan <- plan_trial(fit, power = 0.9)
plan
as.data.frame(plan)
