"""Run a model on live, interleaved series, and keep their state across restarts."""
