"""Continuous-time classifiers for healthcare."""
