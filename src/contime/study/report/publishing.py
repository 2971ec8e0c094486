"""Turn a run's results into the committed snapshot, less all that comes from private data."""

import json
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from contime.atomic import write_text
from contime.data import catalog
from contime.errors import InputError
from contime.study.analysis.tables import read_table, write_table
from contime.study.analysis.verdicts import NOT_RUN
from contime.study.report import drawing, leaderboard, pages, registry
from contime.study.report.notebooks import run_notebook
from contime.study.report.results_folder import ResultsFolder

WITHHELD = "It was decided on private data, which is not published."
_PARTS = {"metrics.csv", "claims.csv", "provenance.json", "figure-data", "figures", "plots"}
_PARTS |= {"notebooks", "report"}  # which `build` leaves in a snapshot


def build(results: Path, notebooks: Path) -> list[str]:
    """Make the figures, leaderboard and notebooks outside Snakemake, and name the notebooks."""
    if not (names := registry.notebooks(notebooks)):
        raise InputError(f"{notebooks}: no notebooks; run this from the study's folder")
    drawing.draw(results)
    leaderboard.write(results)
    for name in names:
        run_notebook(notebooks / f"{name}.py", results)
    return names


def publish(
    results: Path, snapshot: Path, notebooks: Path, allow: Collection[str] = ()
) -> set[str]:
    """Replace the snapshot, and return the private data sets that were left out.

    The figures and the report are made anew from the public tables, since the run's own may
    show private data.
    """
    source = ResultsFolder(results)
    source.require_current("publishing")
    known = catalog.datasets(source.config.get("data"))
    private = {name for name, info in known.items() if info.private}
    if unknown := sorted(set(allow) - private):
        raise InputError(f"{results}: {unknown[0]!r} is not a private data set of this run")
    _check_replaceable(snapshot, notebooks)
    snapshot.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=snapshot.parent) as scratch:
        draft = Path(scratch) / "new"
        copy_public(source, private - set(allow), draft)
        pages.write_markdown(draft, build(draft, notebooks), draft, figures="figures")
        shutil.rmtree(draft / "notebooks")
        if snapshot.exists():
            snapshot.rename(Path(scratch) / "old")
        draft.rename(snapshot)
    return private - set(allow)


def _check_replaceable(snapshot: Path, notebooks: Path) -> None:
    names = {path.name for path in snapshot.iterdir()} if snapshot.exists() else set()
    ours = {*_PARTS, *leaderboard.FILES, *map(pages.markdown_file, registry.notebooks(notebooks))}
    # A README.md without a claims.csv is someone's own.
    if others := names - ours if "claims.csv" in names else names:
        raise InputError(
            f"{snapshot}: holds {min(others)}, which is no part of a snapshot; move it"
        )


def copy_public(results: ResultsFolder, hidden: Collection[str], out: Path) -> None:
    """Copy the tables and the provenance, less the `hidden` data sets and the claims on them."""
    claims = results.claims
    withheld = claims["datasets"].map(lambda names: any(n in hidden for n in names.split()))

    def public(table: pd.DataFrame) -> pd.DataFrame:
        if "id" in table and "measure" in table:  # a claim's evidence
            return table[~table["id"].isin(claims.index[withheld])]
        return table[~table["dataset"].isin(hidden)] if "dataset" in table else table

    for path in (results.folder / "figure-data").glob("[!.]*.csv"):
        if len(table := public(read_table(path))):
            write_table(out / "figure-data" / path.name, table)
    write_table(out / "metrics.csv", public(results.metrics))
    decided = claims.columns.difference(["id", "claim", "paper", "test", "figure", "ours_check"])
    claims = claims.assign(**{column: claims[column].mask(withheld) for column in decided})
    claims.loc[withheld, ["verdict", "evidence"]] = NOT_RUN, WITHHELD
    write_table(out / "claims.csv", claims)
    provenance = _provenance(results, hidden)
    write_text(out / "provenance.json", json.dumps(provenance, indent=1) + "\n")


def _provenance(results: ResultsFolder, hidden: Collection[str]) -> dict[str, Any]:
    def without(value: Any) -> Any:
        """Remove the data sets where they are keys, items of lists or parts of jobs' keys."""
        if isinstance(value, dict):
            return {key: without(item) for key, item in value.items() if key not in hidden}
        if isinstance(value, list):
            return [without(item) for item in value if not names_one(item)]
        return value

    def names_one(item: Any) -> bool:
        key = item.get("key") if isinstance(item, dict) else item
        return isinstance(key, str) and any(part in hidden for part in key.split("/"))

    made = results.provenance
    config = made["config"] | {"data": _data_section(results, hidden)}
    for half in ("early", "node"):
        config[half] = without(config.get(half, {}))
    parts = {key: without(made[key]) for key in ("data", "missing", "jobs")}
    shown = sorted(set(results.metrics["dataset"]) - set(hidden))
    described = {name: results.described(name) for name in shown}
    return made | parts | {"config": config, "described": described}


def _data_section(results: ResultsFolder, hidden: Collection[str]) -> dict[str, Any]:
    """Rewrite the config's `data` to say which private data is published, but not its place."""
    section = results.config.get("data") or {}
    shown = {
        name
        for name, source in catalog.sources(section).items()
        if source.private and any(dataset not in hidden for dataset in source.datasets)
    }
    own = {
        name: dict.fromkeys(entry, "private")
        for name, entry in catalog.own_entries(section).items()
        if name in shown
    }
    return {name: "private" if name in shown else None for name in section} | {"own": own}
