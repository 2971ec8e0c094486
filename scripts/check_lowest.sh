#!/bin/sh
# Tests the library and the commands with the lowest versions that pyproject.toml admits.
# Arguments replace single pins: `torch==2.13.0` spares a download of several gigabytes.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-python3}" - "$@" > "$scratch/lowest.txt" <<'END'
import sys, tomllib

with open("pyproject.toml", "rb") as file:
    bounds = [line.replace(">=", "==") for line in tomllib.load(file)["project"]["dependencies"]]
print(*{pin.partition("==")[0]: pin for pin in bounds + sys.argv[1:]}.values(), sep="\n")
END
cat "$scratch/lowest.txt"
"${PYTHON:-python3}" -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --no-compile --requirement "$scratch/lowest.txt" . pytest hypothesis polars
OMP_NUM_THREADS=1 "$scratch/venv/bin/python" -m pytest --quiet tests/readers tests/evaluation/test_quality.py \
    tests/cli/test_commands.py tests/cli/test_docs.py tests/cli/test_format_*.py tests/lookahead
