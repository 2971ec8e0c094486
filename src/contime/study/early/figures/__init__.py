"""The figures of the Stop&Hop half. Each module here registers its own."""
