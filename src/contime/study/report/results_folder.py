"""Read a folder of finished results, a run's or the snapshot, in any format so far."""

import json
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from contime.data.catalog import describe, own_entries
from contime.errors import InputError
from contime.study.analysis.tables import FORMAT, METRIC_KEY, read_table, where

STAND_IN = "‡"
_CLAIM_TEXT = ["paper", "data", "measure", "test", "evidence", "figure", "datasets"]


class ResultsFolder:
    """The tables of one run. Those of an earlier format are brought up to date as they are read."""

    def __init__(self, folder: str | Path, config: dict[str, Any] | None = None) -> None:
        """Given the `config`, the folder needs only those tables that are asked for."""
        self.folder = Path(folder)
        self.config: dict[str, Any] = config or self.provenance["config"]
        self._described = {} if config else self.provenance.get("described", {})
        self.format: int = FORMAT if config else self.provenance.get("format", 0)
        if not self.format:  # provenance.json did not record the first two
            self.format = 2 if "original_verdict" in read_table(self._file("claims.csv")) else 1
        if self.format > FORMAT:
            raise InputError(f"{folder}: these results are of a later release; upgrade contime")
        self._read = cache(lambda path: _migrated(path.name, read_table(path), self.format))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self._checked("metrics.csv", [*METRIC_KEY, "value"])

    @cached_property
    def claims(self) -> pd.DataFrame:
        """Indexed by id."""
        claims = self._checked("claims.csv", ["id", "claim", "ours", "verdict", *_CLAIM_TEXT])
        text = claims[_CLAIM_TEXT].astype(object).fillna("")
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

    def require_current(self, what: str) -> None:
        """Refuse to make something that only the results of today's tests can support."""
        if self.format < FORMAT:
            raise InputError(f"{self.folder} is of an earlier release, so {what} needs a new run")

    def row(self, name: str, /, **values: object) -> pd.Series | None:
        rows = self.table(name, **values)
        return rows.iloc[0] if len(rows) else None

    def _file(self, name: str) -> Path:
        if not (path := self.folder / name).is_file():
            raise InputError(f"{self.folder}: not a folder of results, as it has no {name}")
        return path

    def _checked(self, name: str, columns: list[str]) -> pd.DataFrame:
        table = self._read(self._file(name))
        if absent := [column for column in columns if column not in table]:
            raise InputError(f"{self.folder / name}: no column {absent[0]!r}")
        return table


def _migrated(name: str, table: pd.DataFrame, written_in: int) -> pd.DataFrame:
    if written_in < 2 and name == "metrics.csv":
        # Its Walking and Running were one user's, and its F1 on notes and images was tuned.
        tuned = table["dataset"].isin(where(table, metric="auroc_hard")["dataset"])
        table = table.assign(
            dataset=table["dataset"].replace({"walking": "walking-cut", "running": "running-cut"}),
            metric=table["metric"].mask(tuned & (table["metric"] == "f1"), "f1_tuned"),
        )
    if written_in < 3 and name == "metrics.csv":
        return table.assign(seed=0)
    if written_in < 3 and name == "early-curves.csv" and "splits" in table:
        # Its points are means at each knob, which are no curve where few splits have the knob.
        most = table.groupby(["dataset", "method", "variant"])["splits"].transform("max")
        return table[~(table["splits"] <= most / 2)]
    return table
