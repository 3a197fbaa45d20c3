"""The one loop that runs every solver, and its checkpoints."""
