"""Fetch and prepare the study's data from the command line, as DVC's stages do."""

import argparse
import sys
from pathlib import Path

import yaml

from contime.data import catalog
from contime.data.catalog import DataConfig
from contime.data.pipeline import manifest
from contime.data.pipeline.dvc_stages import write_stages
from contime.data.pipeline.fetch import Unavailable, fetch
from contime.data.pipeline.prepare import prepare
from contime.errors import InputError

UNAVAILABLE = 3  # the exit code that tells a source out of reach from an error


def _arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m contime.data", description=__doc__)
    parser.add_argument(
        "step",
        choices=["fetch", "prepare", "status", "stages"],
        help="get raw files; make data sets of them; say what is current; write dvc.yaml",
    )
    parser.add_argument(
        "sources", nargs="*", metavar="SOURCE", help="default: all; for `stages`, all fetched"
    )
    parser.add_argument("--root", type=Path, default=Path("data"), help="default: data")
    parser.add_argument("--config", type=Path, help="a study config, for its `data:` section")
    parser.add_argument("--no-download", action="store_true", help="use the mirror alone")
    return parser.parse_intermixed_args(argv)


def _data_config(path: Path) -> DataConfig:
    try:
        return (yaml.safe_load(path.read_bytes()) or {}).get("data") or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error


def _status(name: str, root: Path, data_config: DataConfig) -> str:
    if manifest.is_prepared(name, root, data_config):
        return "current"
    return "needs prepare" if manifest.is_fetched(name, root, data_config) else "needs fetch"


def _run(args: argparse.Namespace) -> int:
    if args.step == "stages":
        write_stages(args.sources, args.root)
        return 0
    data_config, code = args.config and _data_config(args.config), 0
    for name in args.sources or catalog.sources(data_config):
        if args.step == "status":
            print(f"{name}: {_status(name, args.root, data_config)}")
        elif args.step == "prepare":
            prepare(name, args.root, data_config)
        else:
            try:
                fetch(name, args.root, data_config, download=not args.no_download)
            except Unavailable as why:
                print(f"{name}: {why}", file=sys.stderr)
                code = UNAVAILABLE
    return code


def main(argv: list[str] | None = None) -> int:
    """Run one step, and return the exit code."""
    try:
        return _run(_arguments(argv))
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
