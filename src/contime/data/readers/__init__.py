"""Readers for users' own data: exports as they come, frames and arrays.

Nothing is guessed silently. What is wrong or ambiguous raises `InputError`; what is set aside
is reported as an `InputNotice` warning.

The modules, from the bottom up:
- tables: `files`, `delimited`, `sources` and `containers` make a `Table`, and `keyed` looks up
  what one says of each series;
- values: `numbers`, `cells`, `sheets`, `moments` and `measurements`;
- the clock: `timestamps`, `times`, `timeline`, `clock`, `horizon` and `placement`;
- outcomes: `labels`, `outcomes` and `groups`;
- what `fit` settles: `learning` and `identifiers` choose the `variables` of a `schema`;
- the doors: `training`, `cohort` and `notes`, with `export` and `assembly` behind them.
"""

from contime.data.readers.cohort import Cohort, Known, read_labelled, read_new, read_static
from contime.data.readers.dialect import Dialect
from contime.data.readers.messages import InputNotice
from contime.data.readers.notes import read_notes
from contime.data.readers.reading import Reading
from contime.data.readers.schema import Schema
from contime.data.readers.timeline import Timeline
from contime.data.readers.training import read_training

__all__ = [
    "Cohort",
    "Dialect",
    "InputNotice",
    "Known",
    "Reading",
    "Schema",
    "Timeline",
    "read_labelled",
    "read_new",
    "read_notes",
    "read_static",
    "read_training",
]
