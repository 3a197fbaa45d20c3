"""A table of records, column by column: normal models on two scales, and a forest on what they leave."""
