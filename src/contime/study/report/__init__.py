"""Figures, notebooks and the report, made from a folder of results alone."""
