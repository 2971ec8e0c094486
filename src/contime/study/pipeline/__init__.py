"""What stands between Snakemake and the study's code: planning, running and checking steps."""
