"""Each paper's claims, tables and figures.

This module names the tables for the Snakefile, which may not import the code that makes them.
"""

# The files of figure-data/ that each half writes, each from its paper's `tables.TABLES`.
TABLES = {
    "early": tuple(
        f"early-{name}"
        for name in (
            *("datasets", "curves", "measured", "areas", "encoders"),
            *("lambda", "saturation", "halting", "decisions", "hops"),
            *("hop-training", "training", "leaderboard", "evidence"),
        )
    ),
    "node": tuple(
        f"node-{name}"
        for name in (
            *("scores", "gaps", "training", "convergence", "words", "deletion"),
            *("attractors", "gradients", "scaling", "attention", "neighbours"),
            *("field", "along-time", "along-time-images"),
            *("along-time-accuracy", "gradient-norms", "evidence"),
        )
    ),
}
