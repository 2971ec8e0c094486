"""The reproducibility study: jobs, statistics, claims and the report."""
