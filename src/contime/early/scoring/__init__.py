"""Scoring a fitted early classifier, and choosing its operating point."""
