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
  is_chosen <- reticulate::py_available() || nzchar(Sys.getenv("RETICULATE_PYTHON"))
  # 'pyitr r --install' leaves the path of its own Python in the package.
  recorded <- system.file("python", package = "pyitr")
  if (is_chosen) {
    python <- NULL
    remedy <- paste(
      "RETICULATE_PYTHON is set, or reticulate had already started a Python, so that one must have",
      "pyitr. Install pyitr there, or restart R without it and call pyitr first."
    )
  } else if (nzchar(recorded)) {
    python <- readLines(recorded, encoding = "UTF-8")
    remedy <- "Run 'pyitr r --install' in a terminal and restart R."
  } else {
    python <- own_python()
    remedy <- paste0("To set it up afresh, delete '", environments_folder(), "' and restart R.")
  }
  tryCatch(import_server(python)$serve, error = function(error) {
    stop("R could not load pyitr in Python: ", conditionMessage(error), "\n", remedy, call. = FALSE)
  })
}

import_server <- function(python) {
  if (!is.null(python)) reticulate::use_python(python, required = TRUE)
  # Old reticulates take any pyproject.toml nearby for Poetry's, and warn that it is absent.
  suppressWarnings(reticulate::py_config())
  # Python looks in the working folder first, and in a clone would find the uncompiled source.
  working <- setwd(tempdir())
  on.exit(setwd(working))
  reticulate::import("pyitr.rbridge._server")
}
