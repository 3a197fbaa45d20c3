"""The search for a low-rank matrix that matches the entries exactly, with entries to spare."""
