# Snakemake loads this by itself, through the `profiles` link beside the Snakefile.
__use_yte__: true
__definitions__:
  - import sys
  - from contime.study.workflow.machine import memory_mb

scheduler: greedy                    # the default solver is slow on a DAG this wide
max-jobs-per-timespan: 100000/10m    # see cancel_timers_at_exit in study/workflow/session.py
keep-going: true                     # one failed job does not stop the others
rerun-incomplete: true
rerun-triggers: [mtime, params]      # a job's code and its list of inputs are among its params
max-checksum-file-size: 100GB        # so that a file whose time alone has changed outdates nothing
nolock: true                         # in favour of a lock that cannot go stale: see study/workflow/lock.py
show-failed-logs: true

# This machine's bounds. They would replace those of a profile that you name.
?if not any(argument.startswith("--profile") for argument in sys.argv):
  resources:
    mem_mb: ?int(0.85 * memory_mb())
