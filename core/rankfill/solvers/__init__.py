"""The low-rank solvers, one to a file or folder. `choice.py` lists them."""
