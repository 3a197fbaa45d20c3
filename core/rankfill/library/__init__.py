"""The pipelines as a Python caller uses them."""
