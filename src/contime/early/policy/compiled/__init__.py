"""The fast engine: `equations.py` with its backward pass and Adam, compiled by Numba.

Call it through `engine.py` alone. The modules behind that work on raw pointers and check no bounds.
"""
