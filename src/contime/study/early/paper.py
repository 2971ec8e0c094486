"""What the Stop&Hop paper states, in its prose and in the names of its figures."""

SYNTHETIC = ("uniform", "early", "late", "bimodal")
REAL = ("physionet", "walking", "running")
POOLED = {"walking": "walking-pooled", "running": "running-pooled"}  # our variants of two of them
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


def on_baseline(method: str, dataset: str) -> str:
    """What the prose says of a baseline's curve."""
    if (method == "preset") != (dataset in SYNTHETIC):
        return "not shown"
    if dataset == "physionet":
        return f"below Stop&Hop; ends near {PHYSIONET_AUROC}"
    return "below Stop&Hop" + "; perfect in the end" * (method == "earliest")
