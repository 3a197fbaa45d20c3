"""How far a fit can be trusted: held-out entries, their scores, intervals and warnings."""
