"""The Python interface that the library and the client have in common.

The client is a distribution of its own, so `make generated` copies this folder into it. Change it in `core/` only, and
import nothing else of rankfill here.
"""
