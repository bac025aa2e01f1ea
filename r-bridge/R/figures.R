# Python draws each chart for the size and resolution that it will have.

# The device's own resolution can be lower, as a PDF's is nominally, and an image would blur.
LEAST_DOTS_PER_INCH <- 300

plot.pyitr_result <- function(x, path = NULL, which = NULL, ...) {
  refuse_unused(list(...))
  if (!is.null(path)) {
    if (!is.null(which)) refuse("A file gets every chart. Give path= or which=, and not both.")
    call_python("plot", list(path = path), x)
    return(invisible(x))
  }
  margins <- graphics::par(mar = c(0, 0, 0, 0))
  on.exit(graphics::par(margins))
  room <- list(which = which, inches = graphics::par("fin"), dots_per_inch = device_resolution())
  pictures <- call_python("pictures", room, x)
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

# A bitmap gets one of our dots for each of its own. knitr records on one device and replays on
# another, whose resolution is in the chunk's options.
device_resolution <- function() {
  bitmaps <- "png|jpe?g|tiff|bmp"
  if (isTRUE(getOption("knitr.in.progress"))) {
    chunk <- knitr::opts_current$get()
    if (is.character(chunk$dev) && all(grepl(bitmaps, chunk$dev))) return(max(chunk$dpi))
  } else if (grepl(bitmaps, names(grDevices::dev.cur()))) {
    return(grDevices::dev.size("px")[1] / grDevices::dev.size("in")[1])
  }
  max(LEAST_DOTS_PER_INCH, grDevices::dev.size("px")[1] / grDevices::dev.size("in")[1])
}

# In R Markdown a result prints as its report: text, real tables, and figures at their own size.
knit_print.pyitr_result <- function(x, ...) {
  if (!identical(knitr::opts_knit$get("out.format"), "markdown")) return(knitr::normal_print(x))
  session$printed <- sum(session$printed, 1)
  stem <- knitr::fig_path(number = paste0("pyitr", session$printed))
  # knitr runs a chunk in one folder, and looks for its figures from another.
  base <- c(knitr::opts_knit$get("base.dir"), knitr::opts_knit$get("output.dir"), ".")[1]
  place <- if (grepl("^(/|~|[A-Za-z]:|\\\\)", stem)) stem else file.path(base, stem)
  dir.create(dirname(place), recursive = TRUE, showWarnings = FALSE)
  knitr::asis_output(call_python("markdown", list(place = place, link = stem), x))
}
