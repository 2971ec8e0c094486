"""The two or three sentences about this half that open the report."""

from collections.abc import Iterator

import numpy as np

from contime.study.early.evidence.calibration import EARLY
from contime.study.early.evidence.curves import gap
from contime.study.early.evidence.halting import closest_knob, published_knob
from contime.study.early.evidence.metrics import Row
from contime.study.early.evidence.study import Study
from contime.study.early.paper import METHOD, PHYSIONET_AUROC, RIVALS
from contime.study.report.names import knob_text, listed, method_name
from contime.study.verdicts import FAILS, HOLDS, Claim, beats

_TRADE_OFF = {
    HOLDS: "Stop&Hop has the best published trade-off on PhysioNet",
    FAILS: "Stop&Hop's lead on PhysioNet does not reproduce",
}
_MATCH = {
    HOLDS: "Stop&Hop halts when BiModal's signals come",
    FAILS: "At the paper's λ, halts do not match BiModal's signals",
}


def finding_rows(study: Study, claims: list[Claim]) -> Iterator[Row]:
    decided = {claim.id: claim for claim in claims if np.isfinite(claim.ours)}
    found = []
    if "S1" in decided:
        found.append(_trade_off(study, decided["S1"]))
    if study.has("physionet", "lookahead") and study.has("physionet", METHOD):
        found.append(_lookahead(study))
    if "S11" in decided:
        found.append(_match(study, decided["S11"]))
    return (row | {"rank": rank} for rank, row in enumerate(found, start=1))


def _row(dataset: str, headline: str, text: str, figure: str) -> Row:
    return {"dataset": dataset, "headline": headline, "text": text, "figure": figure}


def _trade_off(study: Study, claim: Claim) -> Row:
    curve = study.curve("physionet", METHOD)
    leads = [
        f"{gap(curve, study.curve('physionet', rival)).difference.text(signed=True)} against "
        + method_name(rival)
        for rival in (*RIVALS, "preset")
        if study.has("physionet", rival)
    ]
    text = (
        f"Its AUROC ends at {curve.score_at(curve.latest).value:.3f} (paper: {PHYSIONET_AUROC}). "
        f"Its curve's area is {listed(leads)}."
    )
    headline = _TRADE_OFF.get(claim.verdict, "Stop&Hop's lead on PhysioNet is not established")
    return _row("physionet", headline, text, claim.figure)


def _lookahead(study: Study) -> Row:
    curve = study.curve("physionet", "lookahead")
    lead = gap(curve, study.curve("physionet", METHOD)).difference
    early = curve.latest_by(EARLY)
    text = (
        f"On PhysioNet it reaches AUROC {curve.score_at(early).value:.3f} at "
        f"{curve.times[early]:.0%} of the timeline and {curve.score_at(curve.latest).value:.3f} at "
        f"{curve.times[curve.latest]:.0%}. Its area is {lead.text(signed=True)} against Stop&Hop"
    )
    if study.has("physionet", *(key := ("preset", "lookahead-classifier"))):
        rule = gap(curve, study.experiment("physionet").curves[key]).difference
        text += f", and {rule.text(signed=True)} against its own classifier stopped at preset times"
    verb = (
        "beats" if beats(lead) == HOLDS else "trails" if lead.high < 0 else "is not shown to beat"
    )
    return _row("physionet", f"Our lookahead {verb} Stop&Hop", text + ".", "early-targets")


def _match(study: Study, claim: Claim) -> Row:
    experiment, key = study.experiment("bimodal"), study.key("bimodal", METHOD)
    knobs = dict.fromkeys([published_knob(experiment, key), closest_knob(experiment, key)])
    halts = [
        f"{experiment.estimate(key, knob, 'halt_time').value:.2f} with λ = {knob_text(knob)}"
        for knob in knobs
        if knob is not None
    ]
    signal = experiment.signal_time().value
    text = f"Signals come at {signal:.2f} of the timeline on average; it halts at {listed(halts)}."
    headline = _MATCH.get(claim.verdict, "Whether halts match BiModal's signals is undecided")
    return _row("bimodal", headline, text, claim.figure)
