"""Measurements on trained models. Each probe defines `measure(saved)`, giving named tables."""
