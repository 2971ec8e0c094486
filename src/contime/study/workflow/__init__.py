"""What Snakemake's rules need: the job grid, locks, provenance and MLflow tracking."""
