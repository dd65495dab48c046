# Reads folder names. For each, fits the problem in it, saves the path, and prints the best time.
suppressMessages(library(glmnet))
glmnet.control(fdev = 0, devmax = 1)
requests <- file("stdin", "r")

while (length(folder <- readLines(requests, 1))) {
  numbers <- function(name) {
    path <- file.path(folder, name)
    readBin(path, "double", file.size(path) / 8)
  }
  y <- numbers("y")
  X <- matrix(numbers("X"), length(y))
  alphas <- numbers("alphas")
  settings <- numbers("settings")
  solve <- function(lambda) {
    glmnet(X, y, lambda = lambda, thresh = settings[1], maxit = 1e7,
           standardize = FALSE, intercept = FALSE)
  }
  solve(alphas[1:3]) # loads what glmnet loads lazily

  times <- c()
  while (sum(times) < settings[2]) {
    used <- sum(proc.time()[1:2])
    began <- Sys.time()
    fit <- solve(alphas)
    wall <- as.numeric(Sys.time() - began, units = "secs")
    # The wall clock counts waiting for a core, and the processor's counts whole milliseconds.
    times <- c(times, min(wall, sum(proc.time()[1:2]) - used + 0.002))
  }
  writeBin(c(as.matrix(fit$beta)), file.path(folder, "beta"))
  cat(min(times), "\n")
  flush(stdout())
}
