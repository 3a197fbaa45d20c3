"""What one low-rank model misses: each correction is another guess at the gaps, weighted on held-out entries."""
