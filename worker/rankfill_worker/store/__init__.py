"""Arrays, in a folder or a bucket, as one file for each bundle of them."""
