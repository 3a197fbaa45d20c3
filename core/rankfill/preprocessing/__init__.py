"""What is done to the entries before a solver sees them, and undone afterwards."""
