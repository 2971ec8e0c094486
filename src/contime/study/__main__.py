"""The study's own commands. Snakemake calls `run` and `check`; the others are for people."""

import argparse
import gc
import json
import sys
from pathlib import Path
from pkgutil import resolve_name

from contime.errors import InputError
from contime.study.workflow import receipts
from contime.study.workflow.lock import locked
from contime.study.workflow.machine import set_environment


def _run(args: argparse.Namespace) -> int:
    set_environment(args.threads)
    gc.set_threshold(50_000)  # by default the collector takes a tenth of the time of the imports
    function, arguments = json.load(
        sys.stdin, object_hook=lambda value: Path(value["$path"]) if "$path" in value else value
    )
    # A job can outlive a killed Snakemake, whose successor then waits for this lock.
    with locked(f"the jobs of {args.results}", shared=True):
        resolve_name(function)(**arguments, **json.loads(args.untracked))
        for output in args.outputs:
            receipts.keep(output)
    gc.freeze()  # spares each job the collector's last pass over torch and pandas
    return 0


def _check(args: argparse.Namespace) -> int:
    from contime.study.workflow.grid.node import check_settings

    check_settings(json.load(sys.stdin))
    return 0


def _progress(args: argparse.Namespace) -> int:
    from contime.study.workflow import progress

    return progress.run(args.arguments)


def _track(args: argparse.Namespace) -> int:
    from contime.study.workflow import tracking
    from contime.study.workflow.grid import Design

    found = [path.parent for path in sorted(Path("results").glob("*/config.json"))]
    for results in args.results or found:
        if not (path := results / "config.json").is_file():
            raise InputError(f"{path}: no such file; Snakemake writes it when a run starts")
        grid = Design(json.loads(path.read_bytes()))
        for dataset in grid.trained_on:
            jobs = grid.model_folders(dataset)
            done = {j: jobs[j] for j in jobs if receipts.is_whole(grid.results / j / "runs.json")}
            try:
                tracking.load(grid.results, dataset, done, complete=False)
            except tracking.Unreachable as why:
                raise InputError(f"MLflow: {why}") from None
    return 0


def _schedule(args: argparse.Namespace) -> int:
    from contime.study.workflow.schedule import replay

    if args.cores < 1:
        raise InputError("--cores must be at least 1")
    path = args.results / "provenance.json"
    if not path.is_file():
        raise InputError(f"{path}: no such file; a finished run writes it")
    print(replay(json.loads(path.read_bytes())["jobs"], args.cores, args.cpu_time).text())
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m contime.study", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="make the call that a rule gives on standard input")
    run.add_argument("results", type=Path)
    run.add_argument("outputs", type=Path, nargs="*")
    run.add_argument("--threads", type=int, default=1)
    run.add_argument("--untracked", default="{}", help="further arguments, as JSON")
    run.set_defaults(command=_run)

    check = commands.add_parser("check", help="check the settings of a config on standard input")
    check.set_defaults(command=_check)

    progress = commands.add_parser("progress", help="run Snakemake behind a progress bar")
    progress.add_argument("arguments", nargs="*", help="Snakemake's, after --")
    progress.set_defaults(command=_progress)

    track = commands.add_parser("track", help="load the jobs finished so far into MLflow")
    track.add_argument("results", type=Path, nargs="*", help="default: every protocol's")
    track.set_defaults(command=_track)

    schedule = commands.add_parser("schedule", help="replay measured job times on more cores")
    schedule.add_argument("results", type=Path, help="a folder with provenance.json")
    schedule.add_argument("--cores", type=int, default=32)
    schedule.add_argument(
        "--cpu-time", action="store_true", help="use CPU times: for a run on a busy machine"
    )
    schedule.set_defaults(command=_schedule)
    return parser


def main(argv: list[str] | None = None) -> int:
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
