# Turns a formula into the arguments that name columns. Nothing is fitted here.

# `terms` is the argument that takes the right side, or "" if there is none.
take_formula <- function(arguments, declared, terms) {
  formula <- arguments[["formula"]]
  arguments$formula <- NULL
  if (is.null(formula)) return(arguments)
  if (!is_two_sided(formula)) {
    refuse("The formula needs an outcome on its left, as in Surv(time, status) ~ age + sex.")
  }
  if (!is.data.frame(arguments[["data"]])) refuse("A formula needs a data frame. Give data=.")
  scope <- environment(formula)
  arguments <- read_right_side(formula, arguments, declared, terms, scope)
  read_left_side(formula[[2]], arguments, declared, scope)
}

is_two_sided <- function(value) inherits(value, "formula") && length(value) == 3

outcome_role <- function(declared) intersect(c("outcome", "response", "time"), declared)[1]

# R has matched the unnamed arguments in order, so a formula may be in the place of the data, the
# rule or the outcome, and have pushed those that follow it one place on.
place_formula <- function(arguments, declared) {
  places <- declared[seq_len(match(outcome_role(declared), declared))]
  found <- names(Filter(is_two_sided, arguments[intersect(places, names(arguments))]))
  if (length(found) == 0) return(arguments)
  if (length(found) > 1 || !is.null(arguments[["formula"]])) refuse("Give only one formula.")
  arguments$formula <- arguments[[found]]
  arguments[[found]] <- NULL
  for (later in intersect(places[-seq_len(match(found, places))], names(arguments))) {
    if (found == "data" && !is.data.frame(arguments[[later]])) next
    names(arguments)[names(arguments) == later] <- found
    found <- later
  }
  arguments
}

read_left_side <- function(side, arguments, declared, scope) {
  role <- outcome_role(declared)
  if (called(side) == "Surv") return(read_surv_call(side, arguments, declared, scope))
  if (called(side) == "cbind") {
    if (!"totals" %in% declared || length(side) != 3) {
      refuse("cbind() is not supported here. Give one outcome, with a row for each patient.")
    }
    arguments <- set_column(arguments, "totals", call("+", side[[2]], side[[3]]), scope)
    side <- side[[2]]
  }
  set_column(arguments, role, side, scope)
}

read_right_side <- function(formula, arguments, declared, terms, scope) {
  side <- formula[[3]]
  if (called(side) == "|" && "treatment" %in% declared) {
    arguments <- set_column(arguments, "treatment", side[[2]], scope)
    side <- side[[3]]
  }
  side <- expand_dot(side, formula, arguments)
  model <- stats::terms(stats::as.formula(call("~", side)), keep.order = TRUE)
  variables <- as.list(attr(model, "variables"))[-1]
  for (offset in variables[attr(model, "offset")]) {
    arguments <- read_offset(offset, arguments, declared, scope)
  }
  found <- list()
  for (term in attr(model, "term.labels")) {
    columns <- character()
    for (variable in variables[attr(model, "factors")[, term] > 0]) {
      read <- read_variable(variable, arguments, declared, scope, is_reused = terms != "by")
      arguments <- read$arguments
      columns <- c(columns, read$column)
    }
    # Every method asks how the effect varies with a covariate, so arm * age is just age.
    columns <- setdiff(columns, arguments[["treatment"]])
    if (length(columns) > 1) found$interactions <- c(found$interactions, list(columns))
    found$columns <- union(found$columns, columns)
  }
  if (length(found$interactions)) {
    arguments <- read_interactions(found$interactions, arguments, declared)
  }
  if (nzchar(terms) && (length(found$columns) || is.null(arguments[[terms]]))) {
    # Cuts and rules have no place in a formula, so by= may add them.
    extra <- if (terms == "by") arguments[["by"]]
    if (!is.null(extra)) arguments$by <- NULL
    listed <- if (is.null(extra)) as.character(found$columns) else c(as.list(found$columns), extra)
    arguments <- set_argument(arguments, terms, listed)
  } else if (length(found$columns)) {
    refuse("This function takes no covariates. Write 1 on the right of the formula.")
  }
  arguments
}

# The dot is every column that the call does not use in some other way.
expand_dot <- function(side, formula, arguments) {
  if (!"." %in% all.vars(side)) return(side)
  roles <- intersect(c(setdiff(COLUMN_ARGUMENTS, c("nominal", "as_is")), "propensity"), names(arguments))
  named <- as.character(unlist(arguments[roles]))
  inside_named <- unlist(lapply(named, function(name) all.vars(as_expression(name))))
  used <- c(all.vars(formula[[2]]), in_design_terms(side), named, inside_named)
  rest <- lapply(setdiff(names(arguments[["data"]]), used), as.name)
  sum <- if (length(rest)) Reduce(function(a, b) call("+", a, b), rest) else 1
  do.call(substitute, list(side, list(. = call("(", sum))))
}

in_design_terms <- function(side) {
  if (called(side) %in% c("strata", "cluster", "offset")) return(all.vars(side))
  if (is.call(side)) unlist(lapply(as.list(side)[-1], in_design_terms))
}

# Returns the arguments, and the covariate's name unless the variable is part of the design.
read_variable <- function(variable, arguments, declared, scope, is_reused) {
  kind <- called(variable)
  if (kind == "|") refuse_random_effects()
  if (kind %in% c("strata", "cluster")) {
    if (!kind %in% declared) refuse(kind, "() is not supported by this function. Leave it out.")
    parts <- as.list(variable)[-1]
    if (any(nzchar(names(parts)))) refuse("Write ", kind, "() with columns only.")
    for (part in parts) arguments <- add_column(arguments, part, scope)
    names <- vapply(parts, column_name, "")
    if (kind == "cluster") return(list(arguments = set_argument(arguments, kind, names)))
    arguments$strata <- union(arguments[["strata"]], names)
    return(list(arguments = arguments))
  }
  if (kind %in% c("factor", "as.factor") && length(variable) == 2 && is.name(variable[[2]])) {
    variable <- variable[[2]]
    is_code <- is.numeric(arguments[["data"]][[column_name(variable)]])
    if (is_code && !identical(column_name(variable), arguments[["treatment"]])) {
      arguments$nominal <- union(arguments[["nominal"]], column_name(variable))
    }
  }
  if (is.call(variable)) {
    variable <- with_constants(variable, arguments[["data"]], scope)
    if (is_reused && !is_row_wise(variable) && !grepl(MODEL_TERMS, called(variable))) {
      refuse(
        "The term ", deparse1(variable), " is not supported: new patients could not be given the ",
        "same values. Name the column itself, or make the term a column of the data first."
      )
    }
  }
  list(arguments = add_column(arguments, variable, scope), column = column_name(variable))
}

read_offset <- function(offset, arguments, declared, scope) {
  if (!"exposure" %in% declared || called(offset[[2]]) != "log" || length(offset[[2]]) != 2) {
    refuse("An offset is supported only as offset(log(time)), the time at risk for a count.")
  }
  set_column(arguments, "exposure", offset[[2]][[2]], scope)
}

read_interactions <- function(interactions, arguments, declared) {
  written <- vapply(interactions, paste, "", collapse = ":")
  if ("treatment" %in% declared && is.null(arguments[["treatment"]])) {
    refuse("The formula has the term ", written[1], ". Say which column is the arm, with treatment=.")
  }
  if (!"interactions" %in% declared) {
    refuse("The term ", written[1], " is not supported. Join the covariates with +.")
  }
  set_argument(arguments, "interactions", as.list(written))
}

set_column <- function(arguments, role, expression, scope) {
  set_argument(add_column(arguments, expression, scope), role, column_name(expression))
}

set_argument <- function(arguments, name, value) {
  if (!is.null(arguments[[name]]) && !identical(arguments[[name]], value)) {
    refuse("The formula already gives ", name, "=. Leave one of them out.")
  }
  arguments[[name]] <- value
  arguments
}

# The function that an expression calls, without its package, or "".
called <- function(expression) {
  if (!is.call(expression)) return("")
  sub("^\\w+:::?", "", deparse1(expression[[1]]))
}
