"""The fast engine: `equations.py` with its backward pass and Adam, compiled by Numba.

Call it through `engine.py` and `rows.py`. The rest uses raw pointers and checks no bounds.
"""
