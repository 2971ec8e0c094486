"""Reading a table of notes, which has one text for each id."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from contime.data.readers.files.sources import is_path, read_table
from contime.data.readers.files.table import require_named
from contime.data.readers.messages import notify
from contime.data.readers.reading import Reading
from contime.data.readers.tables.labels import Labels
from contime.data.readers.tables.series_rows import SeriesRows, patient_codes, require

if TYPE_CHECKING:
    import pandas as pd

MAX_NOTE_CHARACTERS = 1_000_000


def read_notes(
    source: Any,
    reading: Reading | None = None,
    *,
    labelled: bool = True,
    labels: Any = None,
    by: str | None = None,
    classes: tuple[Any, ...] | None = None,
) -> "pd.DataFrame":
    """Read the notes in their ids' natural order: `id`, `text`, and `position` in the file.

    If `labelled` there is `label`, from the table `labels` or else from a column of the notes.
    There is `group`, the patient's code, if a column gives it. `by` adds the column of that name.
    `classes` are a fitted model's: the labels then come as those, and may be of one class.
    """
    import pandas as pd

    reading = reading or Reading()
    required = ("id", "text", "label") if labelled and labels is None else ("id", "text")
    notes = SeriesRows.of(read_table(source, required, reading))
    position = np.argsort(np.argsort(notes.first_rows()))
    columns = {"id": notes.ids, "text": _texts(notes)}
    by_id = notes
    if labelled:
        if labels is not None:
            by_id = SeriesRows.of(read_table(labels, ("id", "label"), reading, name="y"), notes.ids)
        if classes is None:
            require_named(notes.table, ("id", "text"))
            require_named(by_id.table, ("label",))
            if reading.group:
                require([by_id, notes], reading.group, "--group")
        found = Labels.read(by_id, not is_path(source if labels is None else labels), [notes])
        names = found.classes(reading.positive) if classes is None else classes
        columns["label"] = found.as_classes(names, reading.positive)[found.per_series()]
    if patients := patient_codes([by_id, notes], reading.group):
        columns["group"] = np.where(patients[0] == "", "note " + notes.ids, patients[0])
    if by is not None:
        columns["by"] = require([by_id, notes], by, "--by").texts(by)
    return pd.DataFrame(columns | {"position": position})


def _texts(notes: SeriesRows) -> np.ndarray:
    table, column = notes.table, notes.table.roles["text"]
    codes, cells = table.text(column)
    for code, cell in enumerate(cells):
        if len(cell) > MAX_NOTE_CHARACTERS:
            raise table.error(
                np.argmax(codes == code),
                f"the note has {len(cell):,} characters, and the limit is {MAX_NOTE_CHARACTERS:,}",
            )
    rows = notes.agreed_rows(column, codes, np.ones(len(codes), bool))
    texts = np.array([re.sub(r"\r\n?", "\n", cell) for cell in cells], object)[codes[rows]]
    if len(empty := notes.ids[texts == ""]):
        notify(f"the text is empty in {len(empty):,} of the notes", table.name, empty)
    return texts
