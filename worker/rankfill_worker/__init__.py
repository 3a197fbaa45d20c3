"""Jobs: their state in Redis, their arrays on disk, and the processes that run them."""
