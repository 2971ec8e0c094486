"""A folder of finished results: a run's, or the published snapshot."""

import json
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from contime.data.catalog import describe, own_entries
from contime.errors import InputError
from contime.study.analysis.tables import METRIC_KEY, read_table, where

STAND_IN = "‡"
_CLAIM_TEXT = ["paper", "data", "measure", "test", "evidence", "figure", "datasets"]
_AMENDED_TEXT = ["original_verdict", "amendment"]  # a run under the first tests has neither


class ResultsFolder:
    def __init__(self, folder: str | Path, config: dict[str, Any] | None = None) -> None:
        """Given the `config`, the folder needs only those tables that are asked for."""
        self.folder = Path(folder)
        self.config: dict[str, Any] = config or self.provenance["config"]
        self._described = {} if config else self.provenance.get("described", {})
        self._read = cache(read_table)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self._checked("metrics.csv", [*METRIC_KEY, "value"])

    @cached_property
    def claims(self) -> pd.DataFrame:
        """Indexed by id."""
        claims = self._checked("claims.csv", ["id", "claim", "ours", "verdict", *_CLAIM_TEXT])
        text = claims.reindex(columns=_CLAIM_TEXT + _AMENDED_TEXT).astype(object).fillna("")
        return claims.assign(**text).set_index("id", drop=False).rename_axis(None)

    @cached_property
    def provenance(self) -> dict[str, Any]:
        path = self._file("provenance.json")
        try:
            return json.loads(path.read_text(encoding="utf-8"))
        except ValueError as error:
            raise InputError(f"{path}: not JSON ({error})") from error

    def described(self, dataset: str) -> dict[str, Any]:
        """Its `title`, and how it is a `stand_in`. A snapshot keeps those that it was made with."""
        if dataset in self._described:
            return self._described[dataset]
        info = describe(dataset, self.config.get("data"))
        return {"title": info.title, "stand_in": info.stand_in}

    def title(self, dataset: str) -> str:
        """The data set's name in words, marked if it stands in for the paper's."""
        info = self.described(dataset)
        return info["title"] + STAND_IN * bool(info["stand_in"])

    @property
    def own(self) -> list[str]:
        """The user's own data sets."""
        return list(own_entries(self.config.get("data")))

    def table(self, name: str, /, **values: object) -> pd.DataFrame:
        """The rows of figure-data/<name>.csv with these values; none, if that part was not run."""
        path = self.folder / "figure-data" / f"{name}.csv"
        return where(self._read(path), **values).copy() if path.is_file() else pd.DataFrame()

    def row(self, name: str, /, **values: object) -> pd.Series | None:
        rows = self.table(name, **values)
        return rows.iloc[0] if len(rows) else None

    def _file(self, name: str) -> Path:
        if not (path := self.folder / name).is_file():
            raise InputError(f"{self.folder}: not a folder of results, as it has no {name}")
        return path

    def _checked(self, name: str, columns: list[str]) -> pd.DataFrame:
        table = read_table(self._file(name))
        if absent := [column for column in columns if column not in table]:
            raise InputError(f"{self.folder / name}: no column {absent[0]!r}")
        return table
