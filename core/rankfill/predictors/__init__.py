"""One file for each way to predict a cell, and their blend."""
