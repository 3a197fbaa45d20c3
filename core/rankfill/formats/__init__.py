"""One module for each file format, and the reader that makes a `Dataset` of any of them."""
