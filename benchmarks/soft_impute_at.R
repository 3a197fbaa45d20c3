# softImpute by ALS at a given penalty. Writes the fit's seconds and its objective.
suppressMessages(library(softImpute))
arguments <- commandArgs(TRUE)
input <- file(arguments[1], "rb")
take <- function(count) readBin(input, "double", count)
sizes <- take(4)
i <- take(sizes[3]); j <- take(sizes[3]); x <- take(sizes[3])
lambda <- as.numeric(arguments[3])

set.seed(0)
entries <- as(sparseMatrix(i, j, x = x, dims = sizes[1:2]), "Incomplete")
seconds <- system.time(
  fit <- softImpute(entries, as.integer(arguments[4]), lambda, type = "als", maxit = 1000)
)[["elapsed"]]
objective <- sum((impute(fit, i, j) - x)^2) / 2 + lambda * sum(fit$d)
writeBin(c(seconds, objective), arguments[2])
