"""Results on their way out: arrays, tables and the filled file."""
