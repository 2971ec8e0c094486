"""The model file, its migrations and its card."""
