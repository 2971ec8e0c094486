"""The steps from finished jobs to the report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from contime.study.pipeline.code import PACKAGE, CodeIndex
from contime.study.pipeline.manifest import checksum, digest
from contime.study.pipeline.step import HALVES, Step, results_folder
from contime.study.report.notebooks import NOTEBOOKS

ACTIONS = "contime.study.pipeline.results"
REPORT = "contime.study.report"
NOTEBOOK_FOLDER = Path("reports/notebooks")
COLLECT, FIGURES = "collect/results", "figures/all"


def report_steps(training: list[Step], config: dict[str, Any], code: CodeIndex) -> Iterator[Step]:
    results = results_folder(config)

    def step(rule: str, name: str, outputs: list[str], **fields: Any) -> Step:
        return Step(
            rule,
            name,
            action=f"{ACTIONS}:{rule}",
            manifest=f"{results}/manifests/{rule}-{name}.json",
            outputs=tuple(f"{results}/{output}" for output in outputs),
            **fields,
        )

    for half in HALVES:
        jobs = [job for job in training if job.half == half]
        data = {need for job in jobs for need in job.needs if need.startswith("prepare/")}
        yield step(
            "analyse",
            half,
            [f"analysis/{half}"],
            code=code.hash([f"contime.study.{half}.analysis"]),
            params={
                key: value for key, value in config.items() if key == half or key not in HALVES
            },
            needs=(*sorted(data), *(job.key for job in jobs)),
            partial=True,
            mem_mb=4000,
            minutes=30,
        )
    yield step(
        "collect",
        "results",
        ["metrics.csv", "claims.csv", "figure-data", "provenance.json"],
        code=code.hash([ACTIONS]),
        params=config,
        needs=tuple(f"analyse/{half}" for half in HALVES),
    )
    figures = [name for half in HALVES for name in code.under(f"contime.study.{half}.figures")]
    yield step(
        "figures",
        "all",
        ["figures"],
        code=code.hash([f"{REPORT}.drawing", *figures]),
        needs=(COLLECT,),
    )
    for name in NOTEBOOKS:
        source = NOTEBOOK_FOLDER / f"{name}.py"
        imported = code.hash([f"{REPORT}.notebooks", *code.imported_by(source)])
        yield step(
            "notebook",
            name,
            [f"notebooks/{name}.ipynb"],
            code=digest([checksum(source), imported]),
            params={"source": str(source)},
            needs=(COLLECT, FIGURES),
        )
    templates = sorted((PACKAGE / "study/report/templates").glob("*.*"))
    yield step(
        "report",
        "page",
        ["report/index.html", "report/README.md"],
        code=digest([code.hash([f"{REPORT}.assembly"]), [checksum(path) for path in templates]]),
        needs=(COLLECT, FIGURES, *(f"notebook/{name}" for name in NOTEBOOKS)),
    )
