# The package's own Python: a virtual environment, made on first use from the source that the user
# or an administrator names. pyitr is not on PyPI, where its name could be anyone's, so pip is only
# ever given a file, a folder or a URL.

# Python 3.x, in the order in which they are sought. The wheel for 3.12 serves every later one.
PYTHON_MINORS <- c(12, 13, 11, 14)
# An environment takes about 750 MB. One unused for this long is removed when the next is made.
DAYS_KEPT <- 30

own_python <- function() {
  named <- setting("source")
  ready <- ready_environments()
  if (nzchar(named)) {
    source <- read_source(named)
    ready <- ready[vapply(ready, readLines, "", n = 1) == source$fingerprint]
    if (length(ready) == 0) ready <- make_environment(source)
  } else if (length(ready) == 0) {
    refuse(
      "pyitr sets up its own Python on first use, and needs to know from where. Name a wheel, a ",
      "folder of wheels, a clone or a git URL, as in options(pyitr.source = \"~/Downloads/dist\"), ",
      "or set PYITR_SOURCE. Then try again."
    )
  }
  mark <- ready[which.max(file.mtime(ready))]
  Sys.setFileTime(mark, Sys.time())
  python_in(dirname(mark))
}

# The option pyitr.<name>, or else the environment variable PYITR_<NAME>.
setting <- function(name) {
  value <- getOption(paste0("pyitr.", name), Sys.getenv(paste0("PYITR_", toupper(name))))
  if (!is.character(value) || length(value) != 1 || is.na(value)) {
    refuse("The option pyitr.", name, " must be one piece of text.")
  }
  value
}

environments_folder <- function() tools::R_user_dir("pyitr", "cache")

python_in <- function(folder) {
  file.path(folder, if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
}

# An environment is marked last, so one that is half made is never used. The mark's name changes
# whenever the R package is installed, so that an upgrade of it upgrades Python's too.
mark_name <- function() paste0("ready-", digest(unlist(utils::packageDescription("pyitr"))))

ready_environments <- function() {
  folders <- list.files(environments_folder(), "^python-", full.names = TRUE)
  marks <- file.path(folders, mark_name())
  marks[file.exists(marks) & file.exists(python_in(folders))]
}

digest <- function(texts) {
  file <- tempfile()
  on.exit(unlink(file))
  writeLines(enc2utf8(as.character(texts)), file, useBytes = TRUE)
  unname(tools::md5sum(file))
}

# `choices` are what pip might install, and `wheels` all the wheels that must suit the Python.
# `options` are pip's.
read_source <- function(named) {
  if (grepl("^[a-z][a-z+]+://", named)) {
    is_git <- !grepl("^git\\+|\\.(whl|zip|tar\\.gz)([?#].*)?$", named)
    source <- list(choices = paste0(if (is_git) "git+", named))
  } else if (grepl("^[[:alnum:]._-]+@[[:alnum:].-]+:", named)) {
    source <- list(choices = paste0("git+ssh://", sub(":/?", "/", named)))
  } else {
    source <- read_local_source(normalizePath(named, mustWork = FALSE))
  }
  own_wheels <- as.character(intersect(source$choices, source$wheels))
  changed <- as.numeric(file.mtime(own_wheels))
  source$fingerprint <- digest(c(source$choices, changed, setting("python")))
  source
}

read_local_source <- function(path) {
  if (file.exists(file.path(path, "pyproject.toml"))) return(list(choices = path))
  if (!file.exists(path)) {
    refuse(
      "pyitr's source, '", path, "', does not exist. Set the option pyitr.source or PYITR_SOURCE ",
      "to a wheel, a folder of wheels, a clone or a git URL."
    )
  }
  wheels <- if (dir.exists(path)) list.files(path, "\\.whl$", full.names = TRUE) else path
  version <- getNamespaceVersion("pyitr")
  own <- wheels[startsWith(basename(wheels), paste0("pyitr-", version, "-"))]
  if (length(own) == 0) {
    refuse("There is no wheel of pyitr ", version, ", this R package's version, at '", path, "'.")
  }
  # A folder with pyitr's dependencies in it is for a machine that has no network.
  is_offline <- any(startsWith(basename(wheels), "numpy-"))
  if (!is_offline) return(list(choices = own, wheels = own))
  list(choices = own, wheels = wheels, options = c("--no-index", "--find-links", path))
}

# Whether each package among `wheels` has one for Python 3.<minor>, by the tags in the files' names.
suits <- function(wheels, minor) {
  names <- basename(as.character(wheels))
  built_for <- as.integer(sub("^.*-cp3([0-9]+)-[^-]+-[^-]+$|.*", "\\1", names))
  is_stable <- grepl("-abi3-", names, fixed = TRUE)
  usable <- is.na(built_for) | built_for == minor | (is_stable & built_for < minor)
  packages <- sub("-.*", "", names)
  minor >= min(PYTHON_MINORS) && all(packages %in% packages[usable])
}

make_environment <- function(source) {
  message("Setting up Python for pyitr in ", environments_folder(), ". This is done once.")
  base <- base_python(source$wheels)
  remove_unused_environments()
  folder <- tempfile("python-", environments_folder())
  mark <- file.path(folder, mark_name())
  on.exit(if (!file.exists(mark)) unlink(folder, recursive = TRUE))
  must(run_python(base$path, "-m", "venv", folder), "make a virtual environment")

  pip <- function(...) {
    run_python(python_in(folder), "-m", "pip", "install", "--quiet", "--no-input", ...)
  }
  chosen <- source$choices
  if (length(source$wheels)) {
    # pip knows which platforms' wheels run here.
    for (chosen in Filter(function(wheel) suits(wheel, base$minor), source$choices)) {
      trial <- pip("--dry-run", "--no-deps", "--no-index", chosen)
      if (trial$ok) break
    }
    must(trial, paste0("find a wheel for this machine (", R.version$platform, ")"))
  }
  must(pip("--prefer-binary", source$options, chosen), "install itself")
  must(run_python(python_in(folder), "-c", "import pyitr.rbridge._server"), "load what it installed")
  writeLines(source$fingerprint, paste0(mark, ".draft"))
  file.rename(paste0(mark, ".draft"), mark)
  mark
}

remove_unused_environments <- function() {
  for (folder in list.files(environments_folder(), "^python-", full.names = TRUE)) {
    used <- max(file.mtime(c(folder, list.files(folder, "^ready-", full.names = TRUE))))
    if (difftime(Sys.time(), used, units = "days") > DAYS_KEPT) unlink(folder, recursive = TRUE)
  }
}

# The Python that the environment is made from: the one named, one that is here, or a download.
base_python <- function(wheels) {
  first_suitable <- function(paths) {
    for (path in paths) {
      answer <- run_python(path, "-c", "import ensurepip, sys; print(sys.version_info.minor)")
      minor <- if (answer$ok) as.integer(utils::tail(answer$printed, 1))
      if (answer$ok && suits(wheels, minor)) return(list(path = path, minor = minor))
    }
  }
  minors <- Filter(function(minor) suits(wheels, minor), PYTHON_MINORS)
  wanted <- paste("Python", paste0("3.", sort(minors), collapse = " or "), "with its venv module")
  if (length(minors) == 0) refuse("These wheels are not all for the same Python, 3.11 or later.")

  named <- path.expand(setting("python"))
  if (nzchar(named)) {
    python <- first_suitable(named)
    if (is.null(python)) refuse("pyitr needs ", wanted, ", which '", named, "' is not.")
    return(python)
  }
  python <- first_suitable(Sys.which(c("python3", "python", paste0("python3.", minors))))
  if (is.null(python)) python <- first_suitable(reticulate_pythons())
  if (is.null(python)) python <- first_suitable(download_python(minors[1]))
  if (is.null(python)) {
    refuse(
      "pyitr needs ", wanted, ". It found none, and could not download one (which needs the ",
      "network, and reticulate 1.41 or later). Install one, and if it is not on the PATH name it ",
      "with options(pyitr.python = ) or PYITR_PYTHON."
    )
  }
  python
}

# Those in the usual places off the PATH, as on Windows and macOS.
reticulate_pythons <- function() {
  if (utils::packageVersion("reticulate") < "1.31") return(character())
  getExportedValue("reticulate", "virtualenv_starter")(all = TRUE)$path
}

# reticulate fetches uv, which fetches a Python that needs no administrator.
download_python <- function(minor) {
  if (utils::packageVersion("reticulate") < "1.41") return(character())
  code <- shQuote("import sys; print(sys._base_executable)")
  run <- getExportedValue("reticulate", "uv_run_tool")
  tryCatch(
    run("python", c("-c", code), python_version = paste0("3.", minor), stdout = TRUE),
    error = function(error) {
      message(conditionMessage(error))
      character()
    }
  )
}

# Isolated, so that neither PYTHONPATH nor the working folder can stand in for a package.
run_python <- function(python, ...) {
  if (!nzchar(python) || !nzchar(Sys.which(python))) return(list(ok = FALSE))
  arguments <- shQuote(c("-I", "-X", "utf8", ...))
  printed <- tryCatch(
    suppressWarnings(system2(python, arguments, stdout = TRUE, stderr = TRUE)),
    error = function(error) structure(conditionMessage(error), status = 127)
  )
  list(ok = is.null(attr(printed, "status")), printed = printed)
}

must <- function(answer, task) {
  if (answer$ok) return(invisible())
  # R cuts a long error short, and the cause comes last.
  message(paste(answer$printed, collapse = "\n"))
  refuse("pyitr could not ", task, ". Python's message is above.")
}
