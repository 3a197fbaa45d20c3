"""One file a solver. `core.solvers.choice` lists them."""
