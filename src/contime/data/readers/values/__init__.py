"""Parsing cells: numbers, times and categories."""
