"""Fetch and prepare the study's data, for Snakemake and for DVC."""
