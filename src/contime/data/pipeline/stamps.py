"""Moved to `manifest`."""

from contime.data.pipeline.manifest import data_hash, is_fetched, is_prepared

__all__ = ["data_hash", "is_fetched", "is_prepared"]
