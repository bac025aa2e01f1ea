# Surv(), in a formula or as a column, becomes the columns of times and events that pyitr takes.

read_surv_call <- function(surv, arguments, declared, scope) {
  if (!"event" %in% declared) {
    refuse("This function takes no time to an event, so Surv() is not supported. Name one column.")
  }
  parts <- as.list(match.call(function(time, time2, event, type, origin) NULL, surv))[-1]
  type <- if (is.null(parts[["type"]])) "right" else eval(parts[["type"]], scope)
  status <- parts[intersect(c("time2", "event"), names(parts))]
  if (length(status) > 1 || !type %in% c("right", "mstate") || "origin" %in% names(parts)) {
    refuse_surv_type(deparse1(surv))
  }
  if (is.null(parts[["time"]])) refuse("Surv() has no time. Write Surv(time, status).")
  refuse_second_event(arguments, deparse1(surv))
  if (length(status) == 0) status <- list(call("!", call("is.na", parts[["time"]])))
  arguments <- set_column(arguments, outcome_role(declared), parts[["time"]], scope)
  arguments <- set_column(arguments, "event", status[[1]], scope)
  events <- arguments[["data"]][[arguments[["event"]]]]
  if (!is.factor(events) && type != "mstate") return(arguments)
  name_states(arguments, declared, levels(as.factor(events)))
}

# As in survival, the first level is censoring. As in survival::finegray, the event of interest is
# by default the first of the states that follow it.
name_states <- function(arguments, declared, levels) {
  states <- setdiff(levels[-1], arguments[["negative"]])
  positive <- as.character(arguments[["positive"]])
  competing <- as.character(arguments[["competing"]])
  if (length(positive) == 0) {
    positive <- if (length(competing)) setdiff(states, competing) else states[1]
  }
  if (length(competing) == 0) competing <- setdiff(states, positive)
  if (length(competing) && !"competing" %in% declared) {
    refuse(
      "The Surv has several kinds of event, and this function takes one. Write a condition, as in ",
      "Surv(time, status == \"", states[1], "\")."
    )
  }
  if ("positive" %in% declared) {
    arguments$positive <- positive
    arguments$negative <- union(levels[1], arguments[["negative"]])
  } else {
    arguments$data[[arguments[["event"]]]] <- arguments$data[[arguments[["event"]]]] == positive
  }
  if (length(competing)) arguments$competing <- competing
  arguments
}

split_surv <- function(arguments, declared, object) {
  data <- arguments[["data"]]
  role <- if ("event" %in% declared) intersect(c("outcome", "time"), names(arguments))[1] else NA
  # A method with no such argument reads the columns that the analysis named.
  name <- if (is.na(role)) object[["settings"]][["outcome"]] else arguments[[role]]
  is_surv <- is.data.frame(data) && is.character(name) && length(name) == 1 &&
    inherits(data[[name]], "Surv")
  if (!is_surv) return(arguments)

  surv <- unclass(data[[name]])
  if (!attr(surv, "type") %in% c("right", "mright")) refuse_surv_type(paste0("Column '", name, "'"))
  states <- attr(surv, "states")
  event <- paste(name, "(event)")
  class(data) <- "data.frame"
  data[[name]] <- structure(surv[, 1], label = attr(surv, "label", exact = TRUE))
  data[[event]] <- surv[, 2]
  if (length(states)) {
    data[[event]] <- factor(surv[, 2], 0:length(states), rev(make.unique(rev(c("censored", states)))))
  }
  arguments$data <- data
  if (is.na(role)) return(arguments)
  refuse_second_event(arguments, paste0("Column '", name, "'"))
  arguments$event <- event
  if (length(states)) name_states(arguments, declared, levels(data[[event]])) else arguments
}

refuse_surv_type <- function(what) {
  refuse(
    what, " has a kind of censoring or a late entry that is not supported. Only right-censored ",
    "times are: use Surv(time, status)."
  )
}

refuse_second_event <- function(arguments, what) {
  if (!is.null(arguments[["event"]]) || !is.null(arguments[["censored"]])) {
    refuse(what, " is a Surv, which holds the events. Leave out event= and censored=.")
  }
}
