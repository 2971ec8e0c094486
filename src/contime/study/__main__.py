"""The study's own commands. Snakemake calls `run`; the others are for people."""

import argparse
import gc
import json
import sys
from pathlib import Path

from contime.errors import InputError
from contime.study.pipeline.execute import execute, set_environment
from contime.study.pipeline.step import RESULTS, Plan


def _run(args: argparse.Namespace) -> int:
    set_environment(args.threads)
    gc.set_threshold(50_000)  # by default the collector takes a tenth of the time of the imports
    plan = Plan.load(args.results)
    if args.step not in plan.steps:
        raise InputError(f"{args.results}: the plan has no step {args.step}")
    execute(plan.steps[args.step], plan)
    gc.freeze()  # spares each job the collector's last pass over torch and pandas
    return 0


def _progress(args: argparse.Namespace) -> int:
    from contime.study.pipeline import progress

    return progress.run(args.arguments)


def _track(args: argparse.Namespace) -> int:
    from contime.study.pipeline import track

    for results in args.results or [path.parent for path in sorted(RESULTS.glob("*/plan.json"))]:
        if outcome := track.load(Plan.load(results), complete=False):
            raise InputError(f"MLflow: {outcome.notice}")
    return 0


def _schedule(args: argparse.Namespace) -> int:
    from contime.study.pipeline.schedule import replay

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

    run = commands.add_parser("run", help="run one step of a saved plan")
    run.add_argument("results", type=Path, help="such as results/quick")
    run.add_argument("step", help="such as prepare/physionet")
    run.add_argument("--threads", type=int, default=1)
    run.set_defaults(command=_run)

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
