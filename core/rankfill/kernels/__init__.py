"""The few compiled loops. Each works on a block of rows, so any split of the rows gives the same bits."""
