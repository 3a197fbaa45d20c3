"""What a fitted model can be asked, with no new fit."""
