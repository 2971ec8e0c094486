"""The Stop&Hop chapter of the report, one function a section."""
