# Generated from the Python source by `make r-package`. Do not edit.

evaluate <- function(object, ...) UseMethod("evaluate")

find_beneficiaries <- function(
  data,
  outcome,
  covariates,
  better,
  treatment = NULL,
  arm = NULL,
  control = NULL,
  reference = "poor",
  relapse = NULL,
  select = FALSE,
  min_group = NULL,
  resamples = 2000,
  positive = NULL,
  relapsed = NULL,
  id = NULL,
  nominal = character(),
  seed = 0,
  threads = NULL,
  progress = NULL
) {
  forward("find_beneficiaries")
}

find_harm <- function(
  data,
  outcome,
  covariates,
  better,
  threshold,
  scale,
  treatment = NULL,
  control = NULL,
  totals = NULL,
  exposure = NULL,
  event = NULL,
  censored = NULL,
  adjust = character(),
  propensity = "estimate",
  interactions = NULL,
  select = FALSE,
  resamples = 2000,
  firth = TRUE,
  positive = NULL,
  id = NULL,
  nominal = character(),
  seed = 0,
  threads = NULL,
  progress = NULL
) {
  forward("find_harm")
}

read_trial <- function(
  path,
  sheet = NULL,
  header = NULL,
  decimal = NULL,
  na = NULL,
  encoding = NULL
) {
  forward("read_trial")
}

segment_responders <- function(
  data,
  response,
  covariates,
  sizes = character(),
  changes = character(),
  trial = NULL,
  schemes = "all",
  choose = "f1",
  components = NULL,
  penalty = 1,
  positive = NULL,
  id = NULL,
  nominal = character(),
  seed = 0,
  threads = NULL,
  progress = NULL
) {
  forward("segment_responders")
}

tumor_sizes <- function(
  long_table,
  id,
  time,
  size = NULL,
  change = NULL,
  lesion = NULL,
  visits = 4,
  window = NULL,
  until = NULL,
  baseline = 0,
  repeated = "missing"
) {
  forward("tumor_sizes")
}

simulate_substance_use_trial <- function(
  n_treated = 142,
  n_control = 147,
  gap = 0.35,
  control_gap = 0,
  seed = 0
) {
  forward("simulate.beneficiaries.substance_use_trial")
}

simulate_contrast_media_trial <- function(n = 2727, seed = 0) {
  forward("simulate.harm.contrast_media_trial")
}

simulate_marker_counts <- function(
  per_cell = 200,
  odds_ratios = c(1, 1.5, 1.5, 2),
  control_risk = 0.05,
  seed = 0
) {
  forward("simulate.harm.marker_counts")
}

simulate_lung_scans <- function(n = 120, trials = 3, seed = 0) {
  forward("simulate.responders.lung_scans")
}

simulate_lung_trials <- function(
  n = 120,
  trials = 3,
  hazard_ratio = 0.5,
  shrinkage = 0.3,
  seed = 0
) {
  forward("simulate.responders.lung_trials")
}

predict.pyitr_beneficiaries_result <- function(object, data, ...) {
  forward("predict", object)
}

evaluate.pyitr_harm_result <- function(
  object,
  data,
  harmed,
  positive = NULL,
  arm = NULL,
  ...
) {
  forward("evaluate", object)
}

predict.pyitr_harm_result <- function(object, data, arm = NULL, ...) {
  forward("predict", object)
}

evaluate.pyitr_responder_result <- function(
  object,
  test,
  time,
  landmark,
  event = NULL,
  censored = NULL,
  adjust = NULL,
  adjust_components = FALSE,
  aft = "weibull",
  positive = NULL,
  id = NULL,
  nominal = character(),
  ...
) {
  forward("evaluate", object)
}

predict.pyitr_responder_result <- function(object, data, ...) {
  forward("predict", object)
}

predict.pyitr_responder_evaluation <- function(object, data, ...) {
  forward("predict", object)
}
