# LIBMF through recosystem. Reads the numbers that peers.py wrote, and writes the fit's seconds and its predictions.
suppressMessages(library(recosystem))
arguments <- commandArgs(trailingOnly = TRUE)
numbers <- file(arguments[1], "rb")
sizes <- readBin(numbers, "double", 4)
known <- lapply(1:3, function(i) readBin(numbers, "double", sizes[3]))
asked <- lapply(1:2, function(i) as.integer(readBin(numbers, "double", sizes[4])))
close(numbers)
given <- as.numeric(arguments[3:6])
options <- list(
  dim = given[1], niter = given[2], lrate = given[3], costp_l2 = given[4], costq_l2 = given[4],
  costp_l1 = 0, costq_l1 = 0, nthread = parallel::detectCores(), verbose = FALSE
)

set.seed(0)
model <- Reco()
center <- mean(known[[3]])
entries <- data_memory(as.integer(known[[1]]), as.integer(known[[2]]), known[[3]] - center, index1 = TRUE)
seconds <- system.time(model$train(entries, opts = options))[["elapsed"]]
predictions <- model$predict(data_memory(asked[[1]], asked[[2]], index1 = TRUE), out_memory())
writeBin(c(seconds, predictions + center), arguments[2])
