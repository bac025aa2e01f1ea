# Generated from the Python source by `make r-package`. Do not edit.

COLUMN_ARGUMENTS <- c(
  "adjust", "as_is", "by", "censored", "change", "changes", "cluster", "covariates", "event",
  "exposure", "group", "harmed", "id", "lesion", "nominal", "outcome", "relapse", "response",
  "size", "sizes", "strata", "term", "time", "totals", "treatment", "trial", "weights"
)

evaluate <- function(object, ...) UseMethod("evaluate")

find_subgroup <- function(
  data,
  outcome,
  treatment,
  covariates,
  better,
  control = NULL,
  event = NULL,
  censored = NULL,
  competing = NULL,
  exposure = NULL,
  scale = NULL,
  horizon = NULL,
  strata = character(),
  cluster = NULL,
  weights = NULL,
  depth = 2,
  shape = "box",
  inside = "any",
  cuts = 9,
  propensity = "estimate",
  estimator = "aipw",
  outcome_model = NULL,
  adjust = character(),
  margin = 0,
  missing = "weight",
  overlap = 0.01,
  min_share = 0.05,
  max_share = 1,
  min_per_arm = 5,
  top = 100,
  importance = 0.01,
  resamples = 1000,
  positive = NULL,
  negative = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
) {
  forward("find_subgroup", terms = "covariates")
}

evaluate_rule <- function(
  data,
  rule,
  outcome,
  treatment,
  better,
  covariates = character(),
  control = NULL,
  event = NULL,
  censored = NULL,
  horizon = NULL,
  competing = NULL,
  exposure = NULL,
  scale = NULL,
  strata = character(),
  cluster = NULL,
  weights = NULL,
  propensity = "estimate",
  estimator = "aipw",
  outcome_model = NULL,
  adjust = character(),
  margin = 0,
  missing = "weight",
  overlap = 0.01,
  positive = NULL,
  negative = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
) {
  forward("evaluate_rule", terms = "covariates")
}

compare_subgroups <- function(
  data,
  outcome,
  treatment,
  better,
  by = character(),
  covariates = character(),
  control = NULL,
  event = NULL,
  censored = NULL,
  competing = NULL,
  exposure = NULL,
  positive = NULL,
  negative = NULL,
  scale = NULL,
  horizon = NULL,
  adjust = character(),
  strata = character(),
  cluster = NULL,
  weights = NULL,
  propensity = "estimate",
  missing = "weight",
  overlap = 0.01,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
) {
  forward("compare_subgroups", terms = "by")
}

plan_trial <- function(result, power = 0.9, alpha = 0.025, ratio = 1, effect = NULL) {
  forward("plan_trial")
}

search_rules <- function(
  X,
  scores,
  depth = 2,
  shape = "box",
  inside = "any",
  cuts = 9,
  min_share = 0,
  max_share = 1,
  top = 10,
  importance = NULL,
  resamples = 0,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  seed = 0,
  threads = NULL,
  progress = NULL
) {
  forward("search_rules")
}

find_harm <- function(
  data,
  outcome,
  covariates,
  better,
  threshold,
  scale = NULL,
  treatment = NULL,
  control = NULL,
  totals = NULL,
  exposure = NULL,
  event = NULL,
  censored = NULL,
  competing = NULL,
  strata = character(),
  cluster = NULL,
  weights = NULL,
  adjust = character(),
  propensity = "estimate",
  missing = "weight",
  overlap = 0.01,
  interactions = NULL,
  select = FALSE,
  resamples = 2000,
  firth = TRUE,
  positive = NULL,
  negative = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
) {
  forward("find_harm", terms = "covariates")
}

screen_harms <- function(
  patients,
  events,
  id,
  treatment,
  control = NULL,
  term,
  group = NULL,
  covariates = character(),
  scale = NULL,
  exposure = NULL,
  strata = character(),
  cluster = NULL,
  weights = NULL,
  resamples = 10000,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL
) {
  forward("screen_harms")
}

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
  negative = NULL,
  relapsed = NULL,
  not_relapsed = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
) {
  forward("find_beneficiaries", terms = "covariates")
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
  resamples = 100,
  positive = NULL,
  negative = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
) {
  forward("segment_responders", terms = "covariates")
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

read_trial <- function(
  path,
  join = NULL,
  where = NULL,
  id = NULL,
  absent = NULL,
  ordered = NULL,
  sheet = NULL,
  header = NULL,
  decimal = NULL,
  na = NULL,
  as_is = character(),
  encoding = NULL
) {
  forward("read_trial")
}

load_result <- function(path) {
  forward("load")
}

Rule.assign <- function(rule, data, na = NULL, as_is = character()) {
  forward("assign", rule)
}

Rule.contains <- function(rule, data, na = NULL, as_is = character()) {
  forward("contains", rule)
}

Rule.parse <- function(text) {
  forward("Rule.parse")
}

Rule.to_query <- function(rule, arm = NULL) {
  forward("to_query", rule)
}

Rule.to_r <- function(rule, arm = NULL) {
  forward("to_r", rule)
}

Rule.to_sql <- function(rule, arm = NULL) {
  forward("to_sql", rule)
}

simulate_contrast_media_trial <- function(n = 2727, seed = NULL) {
  forward("simulate.contrast_media_trial")
}

simulate_diabetes_trial <- function(n = 1184, seed = NULL) {
  forward("simulate.diabetes_trial")
}

simulate_importance_trial <- function(n = 500, seed = NULL) {
  forward("simulate.importance_trial")
}

simulate_lung_scans <- function(n = 120, trials = 3, seed = NULL) {
  forward("simulate.lung_scans")
}

simulate_lung_trials <- function(
  n = 120,
  trials = 3,
  hazard_ratio = 0.5,
  shrinkage = 0.3,
  seed = NULL
) {
  forward("simulate.lung_trials")
}

simulate_marker_counts <- function(
  per_cell = 200,
  odds_ratios = c(1, 1.5, 1.5, 2),
  control_risk = 0.05,
  seed = NULL
) {
  forward("simulate.marker_counts")
}

simulate_observational_study <- function(
  n = 500,
  confounder = 1,
  theta = 0.5,
  seed = NULL
) {
  forward("simulate.observational_study")
}

simulate_randomized_trial <- function(n = 500, depth = 2, theta = 0.5, seed = NULL) {
  forward("simulate.randomized_trial")
}

simulate_safety_database <- function(
  n = 1200,
  terms = 200,
  harmful = TRUE,
  seed = NULL
) {
  forward("simulate.safety_database")
}

simulate_stability_trial <- function(n = 200, intercept = 0, seed = NULL) {
  forward("simulate.stability_trial")
}

simulate_substance_use_trial <- function(
  n_treated = 142,
  n_control = 147,
  gap = 0.35,
  control_gap = 0,
  seed = NULL
) {
  forward("simulate.substance_use_trial")
}

predict.pyitr_subgroup_result <- function(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
) {
  forward("predict", object)
}

predict.pyitr_evaluation <- function(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
) {
  forward("predict", object)
}

predict.pyitr_search_result <- function(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
) {
  forward("predict", object)
}

evaluate.pyitr_harm_result <- function(
  object,
  data,
  harmed,
  positive = NULL,
  negative = NULL,
  arm = NULL,
  na = NULL,
  as_is = character(),
  ...
) {
  forward("evaluate", object)
}

predict.pyitr_harm_result <- function(
  object,
  data,
  arm = NULL,
  na = NULL,
  as_is = character(),
  ...
) {
  forward("predict", object)
}

evaluate.pyitr_beneficiaries_result <- function(
  object,
  test,
  outcome = NULL,
  better = NULL,
  treatment = NULL,
  arm = NULL,
  control = NULL,
  relapse = NULL,
  positive = NULL,
  negative = NULL,
  relapsed = NULL,
  not_relapsed = NULL,
  id = NULL,
  na = NULL,
  as_is = character(),
  labels = NULL,
  ...
) {
  forward("evaluate", object)
}

predict.pyitr_beneficiaries_result <- function(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
) {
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
  negative = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  threads = NULL,
  progress = NULL,
  formula = NULL,
  ...
) {
  forward("evaluate", object)
}

predict.pyitr_responder_result <- function(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
) {
  forward("predict", object)
}

predict.pyitr_beneficiaries_evaluation <- function(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
) {
  forward("predict", object)
}

predict.pyitr_responder_evaluation <- function(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
) {
  forward("predict", object)
}
