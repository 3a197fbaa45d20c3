"""A whole completion, decomposition or recovery, each as a short list of steps."""
