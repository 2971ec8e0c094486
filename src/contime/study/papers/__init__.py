"""Each paper's claims, tables and figures. This module is light enough for the Snakefile."""

# The files of figure-data/ that each half writes, each from its paper's `tables.TABLES`.
TABLES = {
    "early": tuple(
        f"early-{name}"
        for name in (
            *("datasets", "sides", "curves", "measured", "areas", "encoders", "coverage"),
            *("lambda", "saturation", "halting", "points", "reliability", "decisions", "hops"),
            *("hop-training", "training", "learning", "leaderboard", "evidence"),
        )
    ),
    "node": tuple(
        f"node-{name}"
        for name in (
            *("scores", "gaps", "training", "convergence", "words", "word-agreement", "deletion"),
            *("attractors", "gradients", "solvers", "scaling", "attention", "neighbours"),
            *("examples", "field", "pixels", "along-time", "along-time-images"),
            *("along-time-accuracy", "gradient-norms", "evidence"),
        )
    ),
}
