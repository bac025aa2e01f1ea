trial <- read_trial("example:gbsg2")
check <- evaluate_rule(
  Surv(time, cens) ~ 1, data = trial, rule = 'if progrec > 20 then "yes" else "no"',
  treatment = "horTh", control = "no", better = "higher"
)
check
confint(check)
