"""Run the benchmarks and write results/bench.csv, or those named and results/bench-NAME.csv."""

import csv
import importlib
import pkgutil
import sys
from pathlib import Path

from contime.atomic import atomic_path
from contime.study.workflow.machine import set_environment

set_environment(threads=1)  # for both sides of every ratio

found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
rows = []
for name in sys.argv[1:] or sorted(set(found) - {"__main__"}, reverse=True):
    print(name, flush=True)
    for work, baseline, ours in importlib.import_module(f"benchmarks.{name}").measure():
        rows.append((work, f"{baseline:.4g}", f"{ours:.4g}", f"{baseline / ours:.2f}"))
        print("{:<44} baseline {:>9} s   ours {:>9} s {:>10}×".format(*rows[-1]), flush=True)
table = "-".join(["results/bench", *sys.argv[1:]]) + ".csv"
with atomic_path(table) as scratch, scratch.open("w", newline="") as file:
    csv.writer(file).writerows([("work", "baseline_s", "ours_s", "ratio"), *rows])
