"""From the predictions of the Stop&Hop half to its metrics, its claims and its figures' data."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from contime.study.early.claims.deciding import decide
from contime.study.early.evidence import activity, calibration, halting, hops, metrics, training
from contime.study.early.evidence.experiment import Experiment
from contime.study.early.evidence.findings import finding_rows
from contime.study.early.evidence.study import load_study
from contime.study.early.evidence.targets import target_rows
from contime.study.tables import write_analysis
from contime.study.verdicts import claims_table


def analyse(
    config: dict[str, Any], jobs: dict[str, Path], data: Path, missing: dict[str, str], out: Path
) -> None:
    """Write metrics.csv, claims.csv and figure-data/ for whatever part of the study has run."""
    study = load_study(config, jobs, data, missing)
    claims = decide(study)
    validation = calibration.validation_points(study.runs)

    def table(rows: Callable[[Experiment], Iterable[metrics.Row]]) -> pd.DataFrame:
        return pd.DataFrame(row for each in study.experiments.values() for row in rows(each))

    areas = table(metrics.area_rows)
    targets = pd.DataFrame(target_rows(study, areas))
    tables = {
        "early-datasets": table(metrics.dataset_rows),
        "early-sides": table(activity.side_rows),
        "early-curves": table(metrics.curve_rows),
        "early-areas": areas,
        "early-lambda": table(metrics.lambda_rows),
        "early-halting": table(halting.distribution_rows),
        "early-points": table(calibration.point_rows),
        "early-reliability": table(calibration.reliability_rows),
        "early-costs": table(lambda each: calibration.cost_rows(each, validation)),
        "early-hops": pd.DataFrame(hops.hop_rows(study.runs)),
        "early-training": pd.DataFrame(training.training_rows(study.runs)),
        "early-learning": pd.DataFrame(training.learning_rows(study.runs)),
        "early-targets": targets,
        "early-findings": pd.DataFrame(finding_rows(study, claims, targets)),
    }
    write_analysis(out, table(metrics.metric_rows), claims_table(claims), tables)
