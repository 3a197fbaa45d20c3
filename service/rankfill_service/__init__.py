"""The HTTP API and the command line. They parse, call and return."""
