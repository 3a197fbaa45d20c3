"""How far a fit can be trusted: held-out entries, scores, intervals and warnings."""
