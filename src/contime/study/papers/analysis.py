"""Write one half's metrics, verdicts and figure data from its predictions."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from contime.study.analysis.claims import COLUMNS, EVIDENCE
from contime.study.analysis.curves import axis
from contime.study.analysis.metrics import observed
from contime.study.analysis.results import NotRun, Results, load
from contime.study.analysis.tables import METRIC_KEY, Row, write_table
from contime.study.papers.neural_ode import claims as node_claims
from contime.study.papers.neural_ode import tables as node_tables
from contime.study.papers.neural_ode.tables.scores import SHOWN
from contime.study.papers.stop_and_hop import claims as early_claims
from contime.study.papers.stop_and_hop import tables as early_tables

CLAIMS = {"early": early_claims.CLAIMS, "node": node_claims.CLAIMS}
_TABLES: dict[str, Any] = {"early": early_tables.TABLES, "node": node_tables.TABLES}


def analyse(
    half: str,
    config: dict[str, Any],
    models: Iterable[Path],
    probes: Iterable[Path],
    data: Path,
    missing: dict[str, str],
    out: Path,
) -> None:
    """Write metrics.csv, claims.csv and every table of figure-data/, if only as an empty file.

    `missing` says why a data set is not among the folders `models` and `probes`.
    """
    results = load(config, models, probes, data, missing)
    columns = [*METRIC_KEY, "value", "mean_low", "mean_high"]
    write_table(out / "metrics.csv", pd.DataFrame(_metrics(results, half), columns=columns))
    claims = [claim.row(results) for claim in CLAIMS[half]]
    write_table(out / "claims.csv", pd.DataFrame(claims, columns=COLUMNS))
    parts = pd.DataFrame([part for claim in claims for part in claim["parts"]], columns=EVIDENCE)
    write_table(out / "figure-data" / f"{half}-evidence.csv", parts)
    for name, rows in _TABLES[half].items():
        try:
            table = pd.DataFrame(rows(results))
        except NotRun:
            table = pd.DataFrame()
        write_table(out / "figure-data" / f"{name}.csv", table)


def _metrics(results: Results, half: str) -> Iterator[Row]:
    """Yield each trained model's metrics. Those that are drawn carry their mean's interval."""
    for key, points in results.predictions.items():
        drawn = ("halt_time", axis(results, key.dataset)) if half == "early" else SHOWN
        for knob, models in points.items():
            intervals = {metric: results.score(key, metric, knob).interval for metric in drawn}
            for at, rows in models.items():
                for metric, value in observed(rows, results.config.get("metrics", ())).items():
                    low, high = intervals.get(metric, (np.nan, np.nan))
                    measured = {"value": value, "mean_low": low, "mean_high": high}
                    yield key.row(knob) | at._asdict() | {"metric": metric} | measured
