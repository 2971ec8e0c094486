"""Data sets, readers and the irregular-series type."""
