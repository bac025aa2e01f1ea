# A host is a function that has Python answer the call held in the environment at an address.
# rpy2 hands one over when Python starts R. Otherwise reticulate starts Python on first use.
session <- new.env(parent = emptyenv())

use_host <- function(serve) {
  session$serve <- serve
  invisible()
}

host <- function() {
  if (is.null(session$serve)) use_host(reticulate_host())
  session$serve
}

reticulate_host <- function() {
  if (!requireNamespace("reticulate", quietly = TRUE)) {
    stop("pyitr needs the reticulate package. Run 'pyitr r --install' in a terminal.", call. = FALSE)
  }
  # 'pyitr r --install' leaves the path of its own Python in the package.
  recorded <- system.file("python", package = "pyitr")
  is_chosen <- reticulate::py_available() || nzchar(Sys.getenv("RETICULATE_PYTHON"))
  tryCatch(
    {
      if (nzchar(recorded) && !is_chosen) {
        reticulate::use_python(readLines(recorded, encoding = "UTF-8"), required = TRUE)
      }
      # Old reticulates take any pyproject.toml nearby for Poetry's, and warn that it is absent.
      suppressWarnings(reticulate::import("pyitr.rbridge.server"))$serve
    },
    error = function(error) {
      stop(
        "R could not load pyitr in Python: ", conditionMessage(error), "\n",
        "Run 'pyitr r --install' in a terminal and restart R. If RETICULATE_PYTHON is set, or ",
        "reticulate has already started a Python, that one must have pyitr.",
        call. = FALSE
      )
    }
  )
}
