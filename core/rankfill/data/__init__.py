"""What every layer above works on: entries, labels, the `Dataset`, and the `Predictor` interface."""
