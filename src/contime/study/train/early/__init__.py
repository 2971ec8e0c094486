"""The jobs that train halting methods and record their decisions, one split at a time."""
