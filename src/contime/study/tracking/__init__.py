"""Loading the jobs' run records into MLflow."""
