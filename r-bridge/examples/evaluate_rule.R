trial <- read_trial("example:gbsg2")
evaluate_rule(
  trial, 'if progrec > 20 then "yes" else "no"',
  outcome = "time", event = "cens", horizon = 1825, better = "higher",
  treatment = "horTh", control = "no"
)
