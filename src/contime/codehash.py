"""Moved to `contime.hashing`."""

from contime.hashing import PACKAGE, CodeIndex, digest, file_hash

__all__ = ["PACKAGE", "CodeIndex", "digest", "file_hash"]
