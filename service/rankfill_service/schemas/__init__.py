"""What callers send and get. These types are the OpenAPI schemas."""
