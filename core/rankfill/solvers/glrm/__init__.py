"""Generalised low-rank models: a loss for each column, and a penalty for each factor."""
