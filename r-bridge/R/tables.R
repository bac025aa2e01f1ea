# A result as tables, for broom's verbs and for stats'. Python chooses and names the columns.

tidy <- function(x, ...) UseMethod("tidy")

glance <- function(x, ...) UseMethod("glance")

augment <- function(x, ...) UseMethod("augment")

# Where the generics package is installed, these verbs are its own, as broom's are. Neither package
# then masks the other, in whichever order they are attached.
.onLoad <- function(libname, pkgname) {
  if (!requireNamespace("generics", quietly = TRUE)) return()
  for (verb in c("tidy", "glance", "augment")) {
    assign(verb, getExportedValue("generics", verb), envir = topenv())
  }
}

# Packages that call tidy() pass arguments of their own, so `...` is not checked here.
tidy.pyitr_result <- function(x, conf.int = TRUE, conf.level = 0.95, exponentiate = NULL, ...) {
  table <- call_python("tidy", list(level = conf.level, exponentiate = exponentiate), x)
  if (isFALSE(conf.int)) table <- table[!grepl("conf[.](low|high)$", names(table))]
  table
}

glance.pyitr_result <- function(x, ...) call_python("glance", object = x)

augment.pyitr_result <- function(x, data, newdata = data, ...) {
  if (missing(data) && missing(newdata)) {
    refuse("A result does not keep the patients' table. Give it as data= or newdata=.")
  }
  predicted <- stats::predict(x, newdata, ...)
  added <- if (is.data.frame(predicted)) predicted else list(fitted = unname(predicted))
  whole <- if (is.data.frame(newdata)) newdata else as.data.frame(newdata)
  whole[paste0(".", names(added))] <- added
  whole
}

as.data.frame.pyitr_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  as.data.frame(call_python("main_table", object = x), row.names = row.names)
}

nobs.pyitr_result <- function(object, ...) object[["n"]]

confint.pyitr_result <- function(object, parm, level = 0.95, ...) {
  refuse_unused(list(...))
  limits <- as.matrix(call_python("intervals", list(level = level), object))
  if (missing(parm)) return(limits)
  if (is.character(parm) && !all(parm %in% rownames(limits))) {
    refuse(
      "There is no interval for '", setdiff(parm, rownames(limits))[1], "'. Use one of ",
      toString(sQuote(rownames(limits), FALSE), width = 200), "."
    )
  }
  limits[parm, , drop = FALSE]
}

figure_data <- function(object) forward("figure_data", object)
