"""One module for each source of data. The catalog finds them by file name.

A module declares `SOURCE = Source(...)` and defines `build(raw: Path)`, which yields its data sets.
"""
