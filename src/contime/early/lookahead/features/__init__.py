"""Causal features of a series, which `lookahead` classifies."""
