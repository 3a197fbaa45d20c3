"""Job state has one owner, the record in Redis. RQ carries only ids, and arrays live in the store."""
