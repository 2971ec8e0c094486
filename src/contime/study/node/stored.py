"""Everything that the jobs of the Neural ODE study left, gathered into tables."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from contime.study.node.bert_weights import MISSING, WEIGHTS
from contime.study.node.stacking import stack


@dataclass(frozen=True)
class Stored:
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    fits: list[dict[str, Any]] = field(default_factory=list)  # how each model was trained
    probes: dict[str, pd.DataFrame] = field(default_factory=dict)
    bert_missing: str = ""  # why BERT's weights could not be had

    def probe(self, name: str) -> pd.DataFrame:
        return self.probes.get(name, pd.DataFrame())


def gather(jobs: dict[str, Path]) -> Stored:
    predictions: list[pd.DataFrame] = []
    fits, probes = [], defaultdict(list)
    for key, folder in sorted(jobs.items()):
        if key.startswith("fit/"):
            fits += json.loads((folder / "fits.json").read_bytes())
            predictions += map(pd.read_parquet, folder.glob("predictions.parquet"))
        elif key.startswith("measure/"):
            for path in sorted(folder.glob("*.parquet")):
                probes[path.stem].append(pd.read_parquet(path))
    missing = jobs[WEIGHTS] / MISSING if WEIGHTS in jobs else None
    return Stored(
        stack(predictions),
        fits,
        {name: stack(tables) for name, tables in probes.items()},
        missing.read_text(encoding="utf-8") if missing and missing.exists() else "",
    )
