# Runs each file whose path arrives on standard input, and describes the outcome as JSON.
# None of this passes through the bridge, so it can judge the bridge.
suppressPackageStartupMessages(library(pyitr))

local({
  array_of <- function(items) paste0("[", paste(items, collapse = ","), "]")
  text_json <- function(text) {
    if (is.na(text)) return("null")
    paste0('"', paste(sprintf("%d", utf8ToInt(enc2utf8(text))), collapse = " "), '"')
  }
  texts_json <- function(texts) array_of(vapply(as.character(texts), text_json, ""))
  describe <- function(x) {
    if (is.null(x)) return("null")
    bare <- unclass(x)
    values <- switch(typeof(x),
      list = array_of(vapply(bare, describe, "")),
      character = texts_json(bare),
      logical = array_of(ifelse(is.na(bare), "null", tolower(bare))),
      array_of(ifelse(is.na(bare), "null", sub("Inf", "Infinity", sprintf("%.17g", as.double(bare)))))
    )
    sprintf(
      '{"type":%s,"class":%s,"names":%s,"levels":%s,"values":%s}', text_json(typeof(x)),
      texts_json(oldClass(x)), texts_json(names(x)), texts_json(attr(x, "levels")), values
    )
  }
  input <- file("stdin", "r")
  while (length(path <- readLines(input, 1))) {
    warnings <- character()
    outcome <- tryCatch(
      withCallingHandlers(
        list(value = source(path, encoding = "UTF-8")$value),
        warning = function(warning) {
          warnings <<- c(warnings, conditionMessage(warning))
          invokeRestart("muffleWarning")
        }
      ),
      error = function(error) list(error = conditionMessage(error), class = class(error)),
      interrupt = function(interrupt) list(error = "interrupted", class = "interrupt")
    )
    writeLines(describe(c(outcome, list(warnings = warnings))), paste0(path, ".json"))
    cat("\n<done>\n")
    flush(stdout())
  }
})
