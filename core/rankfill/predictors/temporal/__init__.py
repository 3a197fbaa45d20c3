"""Series in time: a Gaussian process of noise, drift, trends and cycles, which columns and entities share."""
