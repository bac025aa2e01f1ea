format.pyitr_object <- function(x, ...) call_python("text", object = x)

as.character.pyitr_object <- function(x, ...) format(x)

print.pyitr_object <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}

summary.pyitr_result <- function(object, ...) structure(format(object), class = "pyitr_summary")

print.pyitr_summary <- function(x, ...) {
  writeLines(x)
  invisible(x)
}

predict.pyitr_rule <- function(object, data, ...) forward("assign", object)

predict.pyitr_result <- function(object, ...) {
  refuse(
    "This result describes a trial, and holds no rule or score to apply to new patients. ",
    "Its table is as.data.frame(result)."
  )
}

report <- function(object, path, title = NULL) forward("report", object)

save_result <- function(object, path) forward("save", object)

# predict() and report() would ignore an edited field, so none may be edited.
refuse_edit <- function() {
  refuse("What pyitr returns cannot be changed. Copy the field that you need, or use unclass().")
}

`$<-.pyitr_object` <- function(x, name, value) refuse_edit()

`[[<-.pyitr_object` <- function(x, ..., value) refuse_edit()

`[<-.pyitr_object` <- function(x, ..., value) refuse_edit()
