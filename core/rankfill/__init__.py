"""Numerics and file formats. Nothing here knows of HTTP, Redis or the environment."""
