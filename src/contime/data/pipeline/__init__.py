"""Fetching and preparing the study's data, for Snakemake and for DVC."""
