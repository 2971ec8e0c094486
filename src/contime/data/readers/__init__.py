"""Readers for users' own data: exports as they come, frames and arrays.

What is wrong or ambiguous raises `InputError`. What is set aside is reported as an `InputNotice`
warning, and listed in `Cohort.notes`. Other packages import from here alone.
"""
# ruff: noqa: F401

from contime.data.readers.cohort import Cohort, Known, read_labelled, read_new, read_static
from contime.data.readers.files.sources import is_frame
from contime.data.readers.files.table_list import input_paths
from contime.data.readers.groups import merged_groups
from contime.data.readers.messages import InputNotice, collected_notes, notify
from contime.data.readers.names import (
    MISSING_VALUE,
    cell_text,
    name_key,
    patient_columns,
    with_unit,
)
from contime.data.readers.reading import MAX_VARIABLES, Dialect, Reading
from contime.data.readers.schema import Schema
from contime.data.readers.tables.labels import sides
from contime.data.readers.tables.notes import read_notes
from contime.data.readers.timeline import Horizon, Timeline, read_horizon
from contime.data.readers.training import read_training
from contime.data.readers.values.cells import MAX_VALUE, missing_codes
from contime.data.readers.values.times import MAX_TIME
from contime.data.readers.values.timestamps import parse_duration, parse_timestamp
