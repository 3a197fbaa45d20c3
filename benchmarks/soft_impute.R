# softImpute by ALS up to rank 50, after removing offsets, with the penalty chosen along a path on a tenth held out.
suppressMessages(library(softImpute))
files <- commandArgs(TRUE)
input <- file(files[1], "rb")
take <- function(count) readBin(input, "double", count)
sizes <- take(4)
i <- take(sizes[3]); j <- take(sizes[3]); x <- take(sizes[3])
asked_i <- take(sizes[4]); asked_j <- take(sizes[4])

started <- Sys.time()
set.seed(0)
shrunk_means <- function(values, lines, count) {
  as.vector(tapply(values, factor(lines, 1:count), sum, default = 0)) / (tabulate(lines, count) + 5)
}
center <- mean(x)
by_col <- numeric(sizes[2])
for (round in 1:3) {
  by_row <- shrunk_means(x - center - by_col[j], i, sizes[1])
  by_col <- shrunk_means(x - center - by_row[i], j, sizes[2])
}
x <- x - center - by_row[i] - by_col[j]
entries <- function(kept) as(sparseMatrix(i[kept], j[kept], x = x[kept], dims = sizes[1:2]), "Incomplete")
rank <- min(50, sizes[1:2] - 1)

held <- runif(sizes[3]) < 0.1
training <- entries(!held)
fit <- NULL; lowest <- Inf
for (lambda in lambda0(training) * 0.75^(1:20)) {
  fit <- softImpute(training, rank, lambda, warm.start = fit)
  error <- sum((impute(fit, i[held], j[held]) - x[held])^2)
  if (error > lowest) break
  lowest <- error; best <- fit; best_lambda <- lambda
}
fit <- softImpute(entries(rep(TRUE, sizes[3])), rank, best_lambda, warm.start = best)
predictions <- impute(fit, asked_i, asked_j) + center + by_row[asked_i] + by_col[asked_j]
writeBin(c(as.numeric(Sys.time() - started, units = "secs"), predictions), files[2])
