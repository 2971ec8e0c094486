"""Turning notes into features: words, negation, quantities and pretrained encoders."""
