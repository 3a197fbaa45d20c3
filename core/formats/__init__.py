"""Files, to and from entries."""
