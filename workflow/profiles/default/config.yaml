# Snakemake loads this by itself, through the `profiles` link beside the Snakefile.
# A profile that you name with --profile or SNAKEMAKE_PROFILE wins on each setting that it has.
__use_yte__: true
__definitions__:
  - from contime.study.workflow.machine import memory_mb
  - from contime.study.workflow.profiles import unless_set_by_site

__variables__:
  defaults:
    scheduler: greedy                    # the default solver is slow on a DAG this wide
    max-jobs-per-timespan: 100000/10m    # see cancel_timers_at_exit in study/workflow/session.py
    keep-going: true                     # one failed job does not stop the others
    rerun-incomplete: true
    max-checksum-file-size: 100GB        # so that a file whose time alone has changed outdates nothing
    nolock: true                         # in favour of a lock that cannot go stale: see study/workflow/lock.py
    show-failed-logs: true
  resources: ?dict(mem_mb=int(0.85 * memory_mb()))

?for key, value in unless_set_by_site(dict(defaults, resources=resources)).items():
  ?key: ?value
