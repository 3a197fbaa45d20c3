"""What a finished completion keeps, and its file."""
