"""Notes: one text for each id."""

import re

import numpy as np
import pandas as pd

from contime.data.readers.dialect import DEFAULT, Dialect
from contime.data.readers.labels import label_column, one_per_id
from contime.data.readers.messages import listed, notify
from contime.data.readers.table import Source, read_table

MAX_NOTE_CHARACTERS = 1_000_000


def read_notes(source: Source, dialect: Dialect = DEFAULT, labelled: bool = True) -> pd.DataFrame:
    """The text columns `id`, `text` and, if `labelled`, `label`, in the ids' natural order."""
    table = read_table(source, ("id", "text", "label") if labelled else ("id", "text"), dialect)
    owner, ids = table.ids()
    codes, cells = table.text("text")
    for code, cell in enumerate(cells):
        if len(cell) > MAX_NOTE_CHARACTERS:
            raise table.error(
                np.argmax(codes == code),
                f"the note has {len(cell):,} characters, and the limit is {MAX_NOTE_CHARACTERS:,}",
            )
    columns = {"id": ids}
    if labelled:
        columns["label"] = label_column(table, owner, ids)
    texts = np.array([re.sub(r"\r\n?", "\n", cell) for cell in cells], object)
    columns["text"] = texts[one_per_id(table, "text", codes, owner, ids)]
    if len(empty := ids[columns["text"] == ""]):
        notify(f"{table.name}: the text is empty for {listed(list(empty))}")
    return pd.DataFrame(columns)[["id", "text", "label"][: len(columns)]]
