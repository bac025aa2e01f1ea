# Calls the Python function `name` with the arguments that the caller was given, so that each
# default is Python's own. With `object`, it calls that object's method. `terms` is the argument
# that takes the right side of a formula.
forward <- function(name, object = NULL, terms = "") {
  if (!missing(object)) check_object(object)
  frame <- parent.frame()
  declared <- names(formals(sys.function(sys.parent())))
  extra <- if ("..." %in% declared) eval(quote(list(...)), frame)
  declared <- setdiff(if (is.null(object)) declared else declared[-1], "...")
  is_given <- function(argument) !eval(as.call(list(missing, as.name(argument))), frame)
  # A bare column's name cannot be evaluated. take_columns() looks it up in the data.
  value_of <- function(argument) {
    if (!argument %in% COLUMN_ARGUMENTS) return(get(argument, frame))
    tryCatch(get(argument, frame), error = identity)
  }
  arguments <- lapply(stats::setNames(nm = Filter(is_given, declared)), value_of)

  # What follows calls the first argument `data`, as most functions do.
  first <- declared[1]
  names(arguments)[names(arguments) == first] <- "data"
  declared <- c("data", declared[-1])
  for (alias in intersect(c("data", "newdata"), names(extra))) {
    arguments <- append_data(arguments, extra[[alias]])
    extra[[alias]] <- NULL
  }
  refuse_unused(extra)
  if ("formula" %in% declared) arguments <- place_formula(arguments, declared)
  if (is.data.frame(arguments[["data"]])) {
    arguments <- take_columns(arguments, frame, parent.frame(2))
    arguments$data <- with_derived_columns(arguments[["data"]], c(list(object), arguments))
  }
  for (value in arguments) if (inherits(value, "error")) stop(value)
  arguments <- split_surv(take_formula(arguments, declared, terms), declared, object)
  if (is.null(object)) arguments <- with_reference_level(arguments, declared)
  if (startsWith(name, "simulate.") && is.null(arguments[["seed"]])) {
    arguments$seed <- sample.int(.Machine$integer.max, 1)
  }
  names(arguments)[names(arguments) == "data"] <- first
  answer <- call_python(name, arguments, object)
  if (startsWith(name, "to_")) return(with_terms(answer, name, object))
  if (is.null(answer)) invisible() else answer
}

# A factor's first level is the reference, as in lm(). But the alphabet puts Drug before Placebo,
# so Python is left to ask if a later level sounds like the control, or the first like no arm.
with_reference_level <- function(arguments, declared) {
  name <- arguments[["treatment"]]
  is_open <- "control" %in% declared && is.null(arguments[["control"]]) && is.null(arguments[["arm"]])
  if (!is_open || !is.character(name) || length(name) != 1) return(arguments)
  arms <- if (is.data.frame(arguments[["data"]])) arguments[["data"]][[name]]
  if (!is.factor(arms)) return(arguments)
  used <- levels(droplevels(arms))
  used <- used[nzchar(trimws(used))]
  usual <- "placebo|control|standard|usual|sham|vehicle|comparator|untreated|\\b(pbo|plb|ctr?l|soc|obs|no|none)\\b"
  is_doubtful <- any(grepl(usual, used[-1], ignore.case = TRUE)) ||
    grepl("^(scr(ee)?n|not ?(ass|trt|rand)|un(known|plan)|missing)", used[1], ignore.case = TRUE)
  if (length(used) > 1 && !is_doubtful) arguments$control <- used[1]
  arguments
}

append_data <- function(arguments, data) {
  if (is_two_sided(arguments[["data"]])) names(arguments)[names(arguments) == "data"] <- "formula"
  if ("data" %in% names(arguments)) refuse("The patients' table is given twice. Give it once.")
  c(arguments, list(data = data))
}

check_object <- function(object) {
  if (!is.raw(attr(object, "pyitr_state", exact = TRUE))) {
    refuse("This is not a result or rule that pyitr gave. Pass one, whole.")
  }
}

call_python <- function(name, arguments = list(), object = NULL) {
  exchange <- new.env(parent = emptyenv())
  exchange$version <- unname(getNamespaceVersion("pyitr"))
  exchange$name <- name
  exchange$arguments <- arguments
  exchange$object <- object
  serve <- host()
  # Python answers Ctrl-C meanwhile. R must not, since it would jump over Python's frames.
  suspendInterrupts(serve(gsub("^<environment: |>$", "", format.default(exchange))))

  reply <- exchange$reply
  if (is.null(reply)) stop("pyitr gave no answer. Python's message is above.", call. = FALSE)
  for (text in reply$warnings) warning(warningCondition(text, class = "pyitr_warning"))
  switch(reply$status,
    done = if (is.null(reply$value)) invisible() else reply$value,
    refused = refuse(reply$message),
    failed = stop(errorCondition(reply$message, traceback = reply$traceback, class = "pyitr_error")),
    interrupted = interrupt()
  )
}

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = c("pyitr_input_error", "pyitr_error")))
}

# S3 methods must take `...`, where a misspelt argument would otherwise vanish.
refuse_unused <- function(extra) {
  if (length(extra) == 0) return(invisible())
  name <- c(names(extra), "")[1]
  if (!nzchar(name)) refuse("There are too many arguments. See the function's help page.")
  refuse("There is no argument ", name, "=. See the function's help page.")
}

# Python has left an interrupt pending, which R takes here. It is no error, so try() lets it pass.
interrupt <- function() {
  Sys.sleep(0.1)
  stop("Interrupted.", call. = FALSE)
}
