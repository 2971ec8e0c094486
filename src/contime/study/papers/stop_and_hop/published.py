"""What the Stop&Hop paper states, and the constants that our tables and prose share."""

SYNTHETIC = ("uniform", "early", "late", "bimodal")
REAL = ("physionet", "walking", "running")
OTHER_ACTIVITY = ("walking-pooled", "running-pooled", "walking-cut", "running-cut")
ICU = ("physionet", "sepsis")
HOP_VARIANTS = ("learned-hop", "no-learned-hop", "time-priced", "no-hops")  # beside `main`
TREES = "lookahead-classifier"  # the variant of a rule that runs on lookahead's classifier
METHOD, RIVALS = "stop-and-hop", ("e-gru", "earliest")

PHYSIONET_AUROC = 0.82
SATURATES_AT = {"walking": 0.4, "running": 0.6}  # of a window of 100 minutes
BIMODAL_LAMBDA = 3e-6
EMBEDDING_STEP = 0.1  # on the synthetic sets

# Series, share of events, variables, and observation times per series; None where it gives none.
DATASETS: dict[str, tuple[int, float, int, int | None]] = {
    **dict.fromkeys(SYNTHETIC, (5000, 0.5, 1, 10)),
    "physionet": (4000, 0.138, 42, None),
    "walking": (2636, 0.5, 3, 90),
    "running": (3000, 0.5, 3, 100),
}

LAMBDA_SETS = ("walking-pooled", "physionet", "bimodal")  # the first decides
ACCURATE = 0.95  # the accuracy at which halting times and decisions are compared
NEAR_TOP = 0.01  # in AUROC: a curve this near to its top has saturated
FEWEST_POINTS = 6  # of a curve
WIDEST_GAP = 0.25  # in mean halting time, between neighbouring points of a curve
STILL_FALLING = 0.02  # in validation loss, whose reward of ±1 makes this a point of accuracy
