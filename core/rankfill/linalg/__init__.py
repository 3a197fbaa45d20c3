"""Low-rank factors, their products with entries, and the small problems that solvers are made of."""
