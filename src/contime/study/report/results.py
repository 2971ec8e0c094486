"""A folder of results: a run's, or the published snapshot."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from contime.data.catalog import DatasetInfo, describe
from contime.errors import InputError
from contime.study.tables import read_table

_TEXT = ["paper", "data", "measure", "test", "evidence", "figure", "datasets"]


@dataclass(frozen=True)
class Results:
    folder: Path

    def __post_init__(self) -> None:
        for name in ("metrics.csv", "claims.csv", "provenance.json"):
            if not (self.folder / name).is_file():
                raise InputError(f"{self.folder}: not a folder of results, as it has no {name}")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return read_table(self.folder / "metrics.csv")

    @cached_property
    def claims(self) -> pd.DataFrame:
        """Indexed by id."""
        claims = read_table(self.folder / "claims.csv").set_index("id", drop=False)
        claims[_TEXT] = claims[_TEXT].astype(object).fillna("")
        return claims.rename_axis(None)

    @cached_property
    def provenance(self) -> dict[str, Any]:
        path = self.folder / "provenance.json"
        try:
            return json.loads(path.read_text(encoding="utf-8"))
        except ValueError as error:
            raise InputError(f"{path}: not JSON ({error})") from error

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
