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

plot.pyitr_result <- function(x, path = NULL, which = NULL, ...) {
  refuse_unused(list(...))
  if (!is.null(path)) {
    if (!is.null(which)) refuse("A file gets every chart. Give path= or which=, and not both.")
    call_python("plot", list(path = path), x)
    return(invisible(x))
  }
  pictures <- call_python("pictures", list(which = which), x)
  margins <- graphics::par(mar = c(0, 0, 0, 0))
  on.exit(graphics::par(margins))
  if (length(pictures) > prod(graphics::par("mfrow")) && grDevices::dev.interactive()) {
    asked <- grDevices::devAskNewPage(TRUE)
    on.exit(grDevices::devAskNewPage(asked), add = TRUE)
  }
  for (picture in pictures) {
    graphics::plot.new()
    graphics::plot.window(c(0, ncol(picture)), c(0, nrow(picture)), asp = 1, xaxs = "i", yaxs = "i")
    graphics::rasterImage(picture, 0, 0, ncol(picture), nrow(picture))
  }
  invisible(x)
}

report <- function(object, path) forward("report", object)

save_result <- function(object, path) forward("save", object)

# It masks base::load, so it hands over every call that is not for a saved result.
load <- function(path, ...) {
  if (missing(path)) return(with_base_load(parent.frame(), ...))
  if (...length() > 0 || !is.character(path) || is_r_data(path)) {
    return(with_base_load(parent.frame(), path, ...))
  }
  call_python("load", list(path = path))
}

with_base_load <- function(caller, file, envir = caller, ...) base::load(file, envir, ...)

is_r_data <- function(path) {
  if (length(path) != 1 || !file.exists(path) || dir.exists(path)) {
    return(any(grepl("[.](rda|rdata)$", path, ignore.case = TRUE)))
  }
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  identical(readBin(connection, "raw", 2), charToRaw("RD"))
}

# predict() and report() would ignore an edited field, so none may be edited.
refuse_edit <- function() {
  refuse("What pyitr returns cannot be changed. Copy the field that you need, or use unclass().")
}

`$<-.pyitr_object` <- function(x, name, value) refuse_edit()

`[[<-.pyitr_object` <- function(x, ..., value) refuse_edit()

`[<-.pyitr_object` <- function(x, ..., value) refuse_edit()
