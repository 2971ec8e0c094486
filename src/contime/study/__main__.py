"""Run one step of the study, as Snakemake's rules do. `snakemake -p` prints each job's command."""

import argparse
import gc
import inspect
import os
import sys
from pathlib import Path

from contime.errors import InputError
from contime.study.workflow import outputs, session, steps
from contime.study.workflow.lock import locked
from contime.study.workflow.machine import set_environment


def _step(args: argparse.Namespace) -> int:
    """Run one of `steps`, and record the checksums of what it wrote."""
    set_environment(int(os.environ.get("OMP_NUM_THREADS") or 1))  # Snakemake sets it to `threads`
    gc.set_threshold(50_000)  # by default the collector takes a tenth of the time of the imports
    design = session.load_design(args.results)
    # Snakemake knows nothing of a job that is run by hand, so what that changes counts as damaged.
    recorded = session.started_by_snakemake(design.config)
    # A job can outlive a killed Snakemake, whose successor then waits for this lock.
    with locked(f"the jobs of {design.results}", shared=True):
        options = {name: getattr(args, name) for name in args.options}
        written = args.step(design, *args.names, **options)
        for path in written if recorded else ():
            outputs.record(path)
    gc.freeze()  # spares each job the collector's last pass over torch and pandas
    return 0


def _progress(args: argparse.Namespace) -> int:
    from contime.study.workflow import progress

    return progress.run(args.arguments)


def _track(args: argparse.Namespace) -> int:
    from contime.study.workflow import tracking

    started = [path.parent for path in sorted(Path("results").glob("*/config.json"))]
    # Another release's results have no checksums, and may have a config that this one refuses.
    for results in args.results or [each for each in started if (outputs.FOLDER / each).exists()]:
        design = session.load_design(results)
        for dataset in design.trained_on:
            jobs = design.model_folders(dataset)
            done = {j: jobs[j] for j in jobs if outputs.is_intact(design.results / j / "runs.json")}
            try:
                tracking.load(design.results, dataset, done, complete=False)
            except tracking.Unreachable as why:
                raise InputError(f"MLflow: {why}") from None
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m contime.study", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    progress = commands.add_parser("progress", help="Run Snakemake behind a progress bar.")
    progress.add_argument("arguments", nargs="*", help="Snakemake's, after --")
    progress.set_defaults(command=_progress)

    track = commands.add_parser("track", help="Load the jobs finished so far into MLflow.")
    track.add_argument("results", type=Path, nargs="*", help="default: every protocol's")
    track.set_defaults(command=_track)

    for step in steps.STEPS:
        command = commands.add_parser(step.__name__.replace("_", "-"), help=step.__doc__)
        command.add_argument("results", type=Path, help="such as results/quick")
        options = []
        for name, parameter in list(inspect.signature(step).parameters.items())[1:]:
            if parameter.kind is parameter.VAR_POSITIONAL:
                command.add_argument("names", nargs="+", metavar=name.upper())
            else:
                options.append(command.add_argument(f"--{name}", required=True).dest)
        command.set_defaults(command=_step, step=step, options=options, names=[])
    return parser


def main(argv: list[str] | None = None) -> int:
    """Run one command, and return the exit code."""
    args = _parser().parse_args(argv)
    try:
        return int(args.command(args))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
