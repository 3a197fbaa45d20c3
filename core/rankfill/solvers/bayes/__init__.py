"""The model for noisy data: variational Bayes on the factors, which learns its own rank, penalties and noise."""
