"""Save and load prepared data sets, as JSON, Parquet and arrays with the same bytes on each run."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset
from contime.data.layout import header_file
from contime.data.series import SeriesSet

__all__ = ["Dataset", "load", "save"]


def _write_table(table: pd.DataFrame, path: Path) -> None:
    table.to_parquet(path, index=False, compression="zstd")


def _counts(dataset: Dataset) -> dict[str, object]:
    per_class = np.bincount(dataset.labels, minlength=len(dataset.classes))
    counts: dict[str, object] = {
        "rows": len(dataset),
        "groups": dataset.units["group"].nunique(),
        "class_counts": dict(zip(dataset.classes, per_class.tolist(), strict=True)),
    }
    if isinstance(series := dataset.inputs, SeriesSet):
        owner = series.owner
        repeats = np.sum((np.diff(owner) == 0) & (np.diff(series.time) == 0))
        counts["variables"] = len(series.variables)
        counts["mean_observations"] = len(owner) / len(series)
        counts["mean_timestamps"] = int(len(owner) - repeats) / len(series)
    return counts


def save(dataset: Dataset, folder: Path) -> None:
    """Write the data set's files into a scratch folder, which the caller then moves into place."""
    stem = folder / dataset.name
    header = {
        "classes": dataset.classes,
        "horizon": dataset.horizon,
        "split_by_group": dataset.split_by_group,
        "facts": _counts(dataset) | dataset.facts,
        "inputs": None,
    }
    units = dataset.units
    if isinstance(series := dataset.inputs, SeriesSet):
        header |= {
            "inputs": "series",
            "variables": series.variables,
            "static": [*map(int, series.static)],
        }
        units = units.assign(observations=np.diff(series.offsets), end=series.end)
        columns = {"time": series.time, "variable": series.variable, "value": series.value}
        _write_table(pd.DataFrame(columns), Path(f"{stem}.observations.parquet"))
    elif dataset.inputs is not None:
        header["inputs"] = "array"
        np.save(f"{stem}.array.npy", dataset.array, allow_pickle=False)
    _write_table(units, Path(f"{stem}.units.parquet"))
    Path(f"{stem}.dataset.json").write_text(json.dumps(header, indent=1) + "\n", encoding="utf-8")


def load(name: str, root: Path) -> Dataset:
    """Read a prepared data set. `root` is the folder that holds raw/ and processed/."""
    path = header_file(name, Path(root))
    header = json.loads(path.read_bytes())
    stem = path.with_name(name)
    units = pd.read_parquet(f"{stem}.units.parquet")
    inputs: SeriesSet | np.ndarray | None = None
    if header["inputs"] == "series":
        table = pd.read_parquet(f"{stem}.observations.parquet")
        # Copies, since pandas hands out read-only views and Numba compiles again for those.
        inputs = SeriesSet(
            ids=units["id"].to_numpy(object, copy=True),
            offsets=np.concatenate([[0], np.cumsum(units.pop("observations"))]),
            time=table["time"].to_numpy(copy=True),
            variable=table["variable"].to_numpy(copy=True),
            value=table["value"].to_numpy(copy=True),
            end=units.pop("end").to_numpy(copy=True),
            variables=tuple(header["variables"]),
            static=tuple(header["static"]),
        )
    elif header["inputs"] == "array":
        inputs = np.load(f"{stem}.array.npy", allow_pickle=False)
    return Dataset(
        name,
        tuple(header["classes"]),
        units,
        inputs,
        header["horizon"],
        header["split_by_group"],
        header["facts"],
    )
