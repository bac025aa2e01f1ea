# Calls the Python function `name` with the arguments that the caller was given, so that each
# default is Python's own. With `object`, it calls that object's method.
forward <- function(name, object = NULL) {
  if (!missing(object) && !is.raw(attr(object, "pyitr_state", exact = TRUE))) {
    refuse("This is not a result or rule that pyitr gave. Pass one, whole.")
  }
  frame <- parent.frame()
  caller <- sys.function(sys.parent())
  declared <- names(formals(caller))
  extra <- if ("..." %in% declared) eval(quote(list(...)), frame)
  declared <- setdiff(if (is.null(object)) declared else declared[-1], "...")
  is_given <- function(argument) !eval(as.call(list(missing, as.name(argument))), frame)
  arguments <- lapply(stats::setNames(nm = Filter(is_given, declared)), get, envir = frame)
  if ("data" %in% setdiff(declared, names(arguments))) {
    arguments$data <- extra[["newdata"]]
    extra[["newdata"]] <- NULL
  }
  refuse_unused(extra)
  call_python(name, split_surv(arguments, declared, object), object)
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

# A Surv column named as the outcome becomes the two columns that Python takes.
split_surv <- function(arguments, declared, object) {
  table <- names(Filter(is.data.frame, arguments))[1]
  if (is.na(table)) return(arguments)
  data <- arguments[[table]]
  role <- if ("event" %in% declared) intersect(c("outcome", "time"), names(arguments))[1] else NA
  # A method with no such argument reads the columns that the analysis named.
  name <- if (is.na(role)) object[["settings"]][["outcome"]] else arguments[[role]]
  if (!is.character(name) || length(name) != 1 || !inherits(data[[name]], "Surv")) return(arguments)

  surv <- unclass(data[[name]])
  if (!identical(attr(surv, "type"), "right")) {
    refuse(
      "Column '", name, "' is a Surv of type '", attr(surv, "type"), "'. Only right-censored ",
      "times with one kind of event are supported: use Surv(time, event)."
    )
  }
  event <- paste(name, "(event)")
  if (!is.na(role)) {
    if (!is.null(arguments[["event"]]) || !is.null(arguments[["censored"]])) {
      refuse("Column '", name, "' is a Surv, which holds the events. Leave out event= and censored=.")
    }
    arguments$event <- event
  }
  class(data) <- "data.frame"
  data[[name]] <- surv[, 1]
  data[[event]] <- surv[, 2]
  arguments[[table]] <- data
  arguments
}
