"""Readers for users' own tables: CSV as people save it, Parquet and DataFrames.

Nothing is guessed silently. What is wrong or ambiguous raises `InputError`; what is set aside
is reported as an `InputNotice` warning.
"""

from contime.data.readers.dialect import Dialect
from contime.data.readers.labels import labels_for, read_labels
from contime.data.readers.messages import InputNotice
from contime.data.readers.notes import read_notes
from contime.data.readers.observations import Observations, read_observations
from contime.data.readers.timeline import Timeline

__all__ = [
    "Dialect",
    "InputNotice",
    "Observations",
    "Timeline",
    "labels_for",
    "read_labels",
    "read_notes",
    "read_observations",
]
