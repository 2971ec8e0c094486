"""The `contime early` commands."""
