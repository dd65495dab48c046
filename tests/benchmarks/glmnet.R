# Reads folder names. For each, fits the problem in it, saves the path, and prints the best time.
# With no λ given, it runs cv.glmnet at its defaults.
suppressMessages(library(glmnet))
requests <- file("stdin", "r")

while (length(folder <- readLines(requests, 1))) {
  numbers <- function(name) {
    path <- file.path(folder, name)
    readBin(path, "double", file.size(path) / 8)
  }
  y <- numbers("y")
  X <- if (file.exists(file.path(folder, "rows"))) {
    starts <- numbers("starts")
    Matrix::sparseMatrix(numbers("rows") + 1, p = starts, x = numbers("X"),
                         dims = c(length(y), length(starts) - 1))
  } else {
    matrix(numbers("X"), length(y))
  }
  alphas <- numbers("alphas")
  settings <- numbers("settings")
  family <- if (settings[3]) "binomial" else "gaussian"
  glmnet.control(factory = TRUE)
  if (length(alphas)) glmnet.control(fdev = 0, devmax = 1)
  solve <- function(lambda) {
    if (!length(alphas)) return(cv.glmnet(X, y, family = family)$glmnet.fit)
    glmnet(X, y, family, lambda = lambda, thresh = settings[1], maxit = 1e7,
           standardize = FALSE, intercept = FALSE)
  }
  glmnet(X, y, family, nlambda = 3, lambda.min.ratio = 0.9) # loads what glmnet loads lazily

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
