"""What the stored predictions show, as curves, estimates and small tables."""
