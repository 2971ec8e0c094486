"""From the jobs' stored predictions and measurements to metrics, verdicts and figure data."""

from pathlib import Path
from typing import Any

from contime.study.node.claims.decide import decide
from contime.study.node.evidence import weigh
from contime.study.node.findings import findings
from contime.study.node.stored import gather
from contime.study.node.summaries.scores import metrics
from contime.study.tables import write_analysis
from contime.study.verdicts import claims_table


def analyse(
    config: dict[str, Any], jobs: dict[str, Path], data: Path, missing: dict[str, str], out: Path
) -> None:
    evidence = weigh(gather(jobs), config, missing)
    claims = decide(evidence)
    tables = {f"node-{name}": table for name, table in evidence.tables.items()}
    tables["node-findings"] = findings(evidence, claims)
    if len(scores := evidence.tables["scores"]):
        own = scores["dataset"].isin(list(config["data"]["own"]))
        tables["own-notes"] = scores[own & scores["variant"].isin(["main", "subsample"])]
    write_analysis(out, metrics(evidence.estimates), claims_table(claims), tables)
