"""The Stop&Hop half of the study."""
