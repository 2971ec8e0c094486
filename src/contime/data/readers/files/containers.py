"""Reading arrays, and the containers of sktime and aeon, as wide tables."""

from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from contime.data.readers.files.sources import is_frame, is_path, read_table
from contime.data.readers.files.table import Table
from contime.data.readers.messages import notify
from contime.data.readers.names import cell_text, name_key
from contime.data.readers.reading import MAX_VARIABLES, Reading
from contime.errors import InputError

ARRAY = "the array"
_SHAPES = "[series, channels, steps], [series, steps] or a list of [channels, steps] arrays"
_TRANSPOSE = "if it is [series, steps, channels], pass X.transpose(0, 2, 1)"


def is_container(X: Any, reading: Reading) -> bool:
    """Whether X is anything but a table with an id column. Its labels may then go by position."""
    if is_path(X):
        return False
    if not hasattr(type(X), "iloc") or not is_frame(X):
        return not is_frame(X)
    names = {name_key(str(name)) for name in (*X.columns, *X.index.names)}
    if names & set(reading.keys("id")) and names & set(reading.keys("time")):
        return False
    return X.index.nlevels == 2 or _is_nested(X) or not _has_names(X)


def read_container(X: Any, reading: Reading, channels: int | None) -> Table:
    """Read a container as a table. `channels` is the number that a model was fitted on, if any."""
    import pandas as pd

    if is_frame(X) and _is_nested(X):  # a row for each series, and a Series in each cell
        frames = [
            pd.DataFrame({c: pd.Series(cell) for c, cell in row.items()}) for _, row in X.iterrows()
        ]
        ids = X.index if X.index.is_unique else range(len(X))
        return _from_panel(pd.concat(frames, keys=ids), reading)
    if is_frame(X) and X.index.nlevels == 2:
        return _from_panel(X, reading)
    if isinstance(X, list | tuple) and X and all(is_frame(f) and _has_names(f) for f in X):
        frames = [frame if hasattr(frame, "iloc") else frame.to_pandas() for frame in X]
        return _from_panel(pd.concat(frames, keys=range(len(X))), reading)
    return _from_arrays(_arrays(X.to_numpy() if is_frame(X) else X), reading, channels)


def _is_nested(frame: Any) -> bool:
    return bool(frame.size) and all(np.ndim(cell) == 1 for cell in frame.iloc[0])


def _has_names(frame: Any) -> bool:
    return not all(isinstance(name, Real) for name in frame.columns)


def _from_panel(frame: Any, reading: Reading) -> Table:
    """Read a frame indexed by series and time. Empty rows at a series' end are padding."""
    filled = frame.notna().any(axis=1)
    unpadded = filled[::-1].groupby(level=0, sort=False).cummax()[::-1].to_numpy()
    frame = frame[unpadded | ~frame.index.get_level_values(0).duplicated()]
    if hasattr(times := frame.index.levels[1], "to_timestamp"):
        frame = frame.set_axis(frame.index.set_levels(times.to_timestamp(), level=1))
    frame = frame.rename_axis([reading.id or "id", (*reading.titles("time"), "time")[0]])
    titles = {c: c if isinstance(c, str) else f"channel_{cell_text(c)}" for c in frame.columns}
    return read_table(frame.rename(columns=titles), ("id", "time"), reading)


def _arrays(collection: Any) -> list[np.ndarray]:
    """Each series as [channels, steps], with NaN for what is masked."""
    try:
        arrays = [np.ma.filled(np.asanyarray(series, np.float64), np.nan) for series in collection]
    except (TypeError, ValueError):
        arrays = []
    arrays = [series[None] if series.ndim == 1 else series for series in arrays]
    if not arrays or any(series.ndim != 2 or not len(series) for series in arrays):
        raise InputError(f"{ARRAY}: expected a table, or numbers shaped {_SHAPES}")
    if any(len(series) != len(arrays[0]) for series in arrays):
        raise InputError(
            f"{ARRAY}: the series differ in their number of channels; expected {_SHAPES}, "
            "so transpose any that is [steps, channels]"
        )
    return arrays


def _from_arrays(arrays: list[np.ndarray], reading: Reading, fitted: int | None) -> Table:
    """Read arrays in which step `k` has time `k`. Steps of NaN at a series' end are padding."""
    channels, longest = len(arrays[0]), max(series.shape[1] for series in arrays)
    if channels > MAX_VARIABLES or (fitted is not None and longest == fitted != channels > longest):
        limit = f"the limit is {MAX_VARIABLES}" if fitted is None else f"the model has {fitted}"
        raise InputError(f"{ARRAY}: {channels:,} channels, and {limit}; {_TRANSPOSE}")
    if fitted is None and channels > longest:
        notify(f"{ARRAY} is read as {channels} channels of {longest} steps; {_TRANSPOSE}")
    unpadded, nothing = [], np.full((channels, 1), np.nan)
    for series in arrays:
        filled = np.flatnonzero(~np.isnan(series).all(axis=0))
        unpadded.append(series[:, : filled[-1] + 1] if len(filled) else nothing)
    steps = np.array([series.shape[1] for series in unpadded])
    owner = np.repeat(np.arange(len(arrays), dtype=np.int32), steps)
    columns = {
        "id": pa.DictionaryArray.from_arrays(owner, list(map(str, range(len(arrays))))),
        "time": pa.array(np.arange(len(owner), dtype=float) - (np.cumsum(steps) - steps)[owner]),
    }
    for index, values in enumerate(np.concatenate(unpadded, axis=1)):
        columns[f"channel_{index}"] = pa.array(values)
    titles, roles = {key: key for key in columns}, {"id": "id", "time": "time"}
    return Table(ARRAY, columns, titles, roles, lambda row: f"series {owner[row]}", reading)
