"""The page at `/`, and the report of a job. The page shows the report itself, so there is one view."""
