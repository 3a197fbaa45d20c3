"""Side-by-side measurements, through HTTP. Run them with `make benchmark`, on a machine that is doing nothing else."""
