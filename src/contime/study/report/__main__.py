"""python -m contime.study.report: figures, the report and the snapshot, without any training."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from contime.atomic import write_text
from contime.errors import InputError
from contime.study.analysis.tables import FORMAT
from contime.study.report import comparison, drawing, quotes, registry
from contime.study.report.results_folder import ResultsFolder

SNAPSHOT, FULL_RUN = Path("reports/published"), Path("results/paper")
NOTEBOOKS = Path("reports/notebooks")
Run = Annotated[Path, typer.Argument(help="A folder of results.")]
Snapshot = Annotated[Path, typer.Option(help="The snapshot's folder.")]

app = typer.Typer(
    help=__doc__, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
)


@app.command()
def draw(
    names: Annotated[list[str] | None, typer.Argument(help="Figures; all by default.")] = None,
    results: Annotated[Path, typer.Option(help="A folder of results.")] = SNAPSHOT,
    out: Annotated[Path | None, typer.Option(help="By default its figures/.")] = None,
) -> None:
    """Draw figures as PNG and PDF."""
    print(*drawing.draw(results, names or (), out), sep="\n")
    written_in = ResultsFolder(results).format
    left = [name for name, entry in registry.FIGURES.items() if entry.since > written_in]
    if left and not names:
        print(f"{results} is of an earlier release. These need a new run: {', '.join(left)}.")


@app.command()
def build(results: Run) -> None:
    """Draw the figures, run the notebooks and assemble the report."""
    from contime.study.report import pages, publishing  # Jupyter takes a second to import

    folder, texts = ResultsFolder(results), sorted(path.stem for path in results.glob("*.md"))
    if folder.format < FORMAT and "README" in texts:  # today's text would misdescribe its tests
        texts.remove("README")
        print(pages.write_html(results, [registry.PAPER, *texts], results))
    else:
        folder.require_current("its report")
        print(pages.render(results, publishing.build(results, NOTEBOOKS)))


@app.command()
def publish(
    results: Run = FULL_RUN,
    snapshot: Snapshot = SNAPSHOT,
    allow: Annotated[
        list[str] | None, typer.Option(help="A private data set that may be published.")
    ] = None,
) -> None:
    """Replace the snapshot with a run, less its private data, and update what quotes it."""
    from contime.study.report import publishing

    if committed := snapshot.resolve() == SNAPSHOT.resolve():
        if ResultsFolder(results).provenance["protocol"] == "quick":
            raise InputError(f"{results}: a quick run may not replace {SNAPSHOT}; give --snapshot")
        for name, document in quotes.DOCUMENTS.items():
            quotes.around(Path(document), name)  # refuses a document without its block
    if hidden := publishing.publish(results, snapshot, NOTEBOOKS, allow or ()):
        print(f"Left out as private: {', '.join(sorted(hidden))}")
    print(snapshot / "README.md")
    if committed:
        quote()


@app.command()
def quote() -> None:
    """Rewrite the results in the README and in docs/methods/ from the snapshot."""
    for document, text in quotes.outdated(Path(), SNAPSHOT).items():
        write_text(document, text)
        print(document)


@app.command()
def compare(results: Run = FULL_RUN, snapshot: Snapshot = SNAPSHOT) -> None:
    """List what moved beyond the snapshot's intervals. The exit status is 1 if anything did."""
    fresh, published = ResultsFolder(results), ResultsFolder(snapshot)
    protocols = [side.provenance["protocol"] for side in (fresh, published)]
    if protocols[0] != protocols[1]:
        print("The protocols differ: this run is {}, the snapshot is {}.".format(*protocols))
    if published.format < fresh.format:
        print("The snapshot is of an earlier release, whose tests and variants were not today's.")
    found = comparison.compare(fresh, published)
    lists = {
        "Metrics that moved": found.metrics,
        "In one of the two only": found.unmatched,
        "Claims that moved": found.claims,
    }
    for title, table in lists.items():
        if len(table):
            print(f"{title}\n{table.to_string(index=False, na_rep='', float_format='%.4g')}\n")
    print(
        f"{len(found.metrics)} of {found.compared} metrics and {len(found.claims)} of "
        f"{len({*published.claims.index, *fresh.claims.index})} claims moved."
    )
    raise typer.Exit(0 if found.agrees else 1)


if __name__ == "__main__":
    try:
        app(prog_name="python -m contime.study.report")
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
