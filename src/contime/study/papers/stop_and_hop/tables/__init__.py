"""The tables behind the Stop&Hop figures, each a function from `Results` to rows."""

from contime.study.analysis.leaderboard import leaderboard
from contime.study.papers.stop_and_hop.tables import halting, tradeoff, training

TABLES = {
    "early-datasets": training.datasets,
    "early-curves": tradeoff.mean_curves,
    "early-measured": tradeoff.measured_curves,
    "early-areas": tradeoff.areas,
    "early-encoders": tradeoff.rules_by_encoder,
    "early-lambda": tradeoff.lambdas,
    "early-saturation": tradeoff.saturations,
    "early-halting": halting.against_signal_times,
    "early-decisions": halting.decisions,
    "early-hops": training.hops,
    "early-hop-training": training.hop_curves,
    "early-training": training.training,
    "early-leaderboard": leaderboard,
}
