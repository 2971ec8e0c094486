"""A folder of results: a run's, or the published snapshot."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from contime.data.catalog import DatasetInfo, describe
from contime.errors import InputError
from contime.study.tables import METRIC_KEY, read_table

INDEX = "index.json"
_TEXT = ["paper", "data", "measure", "test", "evidence", "figure", "datasets"]


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{path}: not JSON ({error})") from error


@dataclass(frozen=True)
class Results:
    folder: Path

    def __post_init__(self) -> None:
        for name in ("metrics.csv", "claims.csv", "provenance.json"):
            if not (self.folder / name).is_file():
                raise InputError(f"{self.folder}: not a folder of results, as it has no {name}")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self._checked("metrics.csv", [*METRIC_KEY, "value"])

    @cached_property
    def claims(self) -> pd.DataFrame:
        """Indexed by id."""
        claims = self._checked("claims.csv", ["id", "claim", "ours", "verdict", *_TEXT])
        claims = claims.set_index("id", drop=False)
        claims[_TEXT] = claims[_TEXT].astype(object).fillna("")
        return claims.rename_axis(None)

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return _read_json(self.folder / "provenance.json")

    @cached_property
    def drawn(self) -> dict[str, str]:
        """Each figure that has been drawn, and the function that drew it."""
        path = self.folder / "figures" / INDEX
        return _read_json(path) if path.is_file() else {}

    @property
    def config(self) -> dict[str, Any]:
        return self.provenance["config"]

    def describe(self, dataset: str) -> DatasetInfo:
        return describe(dataset, self.config.get("data"))

    def has(self, *tables: str) -> bool:
        return all((self.folder / "figure-data" / f"{name}.csv").is_file() for name in tables)

    def table(self, name: str) -> pd.DataFrame:
        """figure-data/<name>.csv, or an empty table where that part of the study was not run."""
        if not self.has(name):
            return pd.DataFrame()
        return read_table(self.folder / "figure-data" / f"{name}.csv")

    def _checked(self, name: str, columns: list[str]) -> pd.DataFrame:
        table = read_table(self.folder / name)
        if absent := [column for column in columns if column not in table]:
            raise InputError(f"{self.folder / name}: no column {absent[0]!r}")
        return table
