# Snakemake loads this by itself, through the `profiles` link beside the Snakefile.
scheduler: greedy        # the default solver is slow on a DAG this wide
keep-going: true         # one failed job does not stop the others
rerun-incomplete: true
rerun-triggers: [mtime]  # contime compares params, data and code itself, by content
nolock: true             # contime holds a lock that cannot go stale: see pipeline/lock.py
show-failed-logs: true
