"""Hold one module for each source of data, which the catalog finds by file name.

A module declares `SOURCE = Source(...)` and defines `build(raw: Path)`, which yields its data sets.
Every job imports them all, so libraries beyond NumPy and pandas are imported where they are used.
"""
