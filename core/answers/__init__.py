"""What a finished job can be asked, with no new fit."""
