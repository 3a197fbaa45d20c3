"""Runnable examples. Each talks to a running `rankfill serve`, or to the server at RANKFILL_URL."""
