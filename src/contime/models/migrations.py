"""Convert the contents of an older model file to today's format, once, as the file is read.

No other module knows of older formats. The steps spell out what they write, so that a later change
to a class cannot change them. Formats 1 to 3 are told apart by their keys, because `tune` wrote
the parts of an older model unchanged under a newer number.
"""

import json
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from contime.evaluation.flagging import event_of

Arrays = dict[str, np.ndarray]
Settings = dict[str, Any]
Checksum = Callable[[Arrays, Settings], str]

_ROLES = ("id", "time", "variable", "value", "label", "text", "positive", "start", "event_time")
_NO_OPTIONS: Settings = dict.fromkeys((*_ROLES, "group")) | {"ignore": [], "use": [], "missing": []}
_NO_OPTIONS["dialect"] = {"encoding": "utf-8", "decimal": None, "dates": None}


def to_format_4(kind: str, arrays: Arrays, settings: Settings, checksum: Checksum) -> None:
    """Change the arrays and settings of a file of format 1, 2 or 3 in place."""
    if kind == "early":
        _early_to_format_3(arrays, settings)
        # A stream's saved state names its model by this, which today's contents would not give.
        named = {"model": settings["model"], "schema": settings["schema"]}
        own = {name: array for name, array in arrays.items() if name != "operating/risks"}
        settings["earlier_checksum"] = checksum(own, named | {"flags": settings["weights"]})
        _early_to_format_4(arrays, settings)
    elif kind in ("text", "image"):
        if "card" not in settings:
            _node_from_format_1(kind, settings)
        _node_to_format_4(settings)


def _early_to_format_3(arrays: Arrays, settings: Settings) -> None:
    if "card" not in settings:
        given = settings["fitted_with"]
        goal = {"earliness": given["earliness"], "delay_price": None}
        settings["card"] = card = _bare_card("early", settings["method"], settings["classes"])
        card |= {"variables": settings["variables"], "horizon": str(given["horizon"])}
        card["operating_point"] = goal | {"balanced": given["balanced"]}
        # Only balanced weights tell which class was the rarer.
        rarity = [-weight for weight in settings["weights"]] if given["balanced"] else None
        event = event_of(settings["classes"], rarity)
        settings["operating"] = {"counts": [], "event": event, "offers": [[goal, None, {}]]}
    if "schema" not in settings:
        settings["schema"] = _schema_from_format_1(settings)
    model = settings["model"]
    if "member" in model and isinstance(model["member"]["rule"], int):
        _policy_from_format_1(model)
    elif "prices" in arrays:
        _lookahead_from_format_1(arrays, model)


def _schema_from_format_1(settings: Settings) -> Settings:
    number = {"numeric": True, "words": [], "origin": "timed rows", "bare": False, "steady": False}
    return {
        "reading": json.loads(json.dumps(_NO_OPTIONS)),
        "timeline": {"durations": False, "pause": None, "pace": 0.0} | settings["timeline"],
        "variables": settings["variables"],
        "own": [
            {"name": name, "first": i} | number for i, name in enumerate(settings["variables"])
        ],
        "left_out": {},
        "classes": settings["classes"],
        "label_turns": False,
        "patient_key": None,
    }


def _policy_from_format_1(model: Settings) -> None:
    """Name the rule, which was numbered, and move its threshold or time out of λ's place."""
    member, median, never = model["member"], math.log(2), 1e30
    member["rule"], threshold, deadline = {
        0: ("hops", median, 1.0),
        2: ("observations", median, 1.0),
        4: ("prefixes", member["knob"], 1.0),
        5: ("prefixes", never, member["knob"]),
    }[member["rule"]]
    member |= dict.fromkeys(("mean_penalty", "detached", "frozen"), False)
    model.setdefault("setting", {"threshold": float(threshold), "deadline": float(deadline)})
    model.setdefault("static", [])


def _lookahead_from_format_1(arrays: Arrays, model: Settings) -> None:
    """Add later arrays, and drop the higher price that a random share of the ids paid."""
    leaf, ends = arrays["leaf"], arrays["calibration"]
    arrays["leaf"] = leaf.astype(np.float64)
    arrays["cover"] = np.full(leaf.shape, 1 / leaf.shape[1], np.float32)
    arrays["terms"] = np.zeros_like(arrays["bounds"])
    arrays["static"] = np.zeros(len(arrays["centre"]), bool)
    arrays["calibration"] = np.insert(ends, 1, ends.mean(axis=0), axis=0)
    price = math.exp(arrays.pop("prices")[0])
    model["setting"] = {"price": price, "deadline": float(model.pop("deadline"))}
    del model["hasty_share"], model["seed"]


def _early_to_format_4(arrays: Arrays, settings: Settings) -> None:
    if "worth" in arrays:  # lookahead; these arrays came later, and as zeros they add nothing
        arrays.setdefault("change", 0 * arrays["weight"])
        arrays.setdefault("error_worth", 0 * arrays["worth"])
    if "taps" in arrays:
        stages, outputs = len(arrays["stages"]), len(arrays["bias"])
        arrays.setdefault("edges", np.zeros((stages, 0, 0)))
        arrays.setdefault("by_bin", np.zeros((stages, 0, 1, outputs)))
    schema, card, operating = settings["schema"], settings["card"], settings["operating"]
    patient = schema.pop("patient_key")
    schema["reading"]["group"] = schema["reading"]["group"] or patient
    del schema["timeline"]["pause"], schema["timeline"]["pace"]
    for variable in schema["own"]:
        del variable["steady"]
    attributes = {own["name"] for own in schema["own"] if own["origin"] != "timed rows"}
    card["known_from_start"] = [name for name in card["variables"] if name in attributes]
    card["achieved_earliness"] = ((card.get("held_out") or {}).get("halt_time") or {}).get("value")
    operating["points"] = operating.pop("offers")
    settings["profile"] = {"variables": {}, "series": 0, "ranges": settings.pop("ranges", {})}


def _node_from_format_1(kind: str, settings: Settings) -> None:
    """Add a card, and even weights, since no class shares were recorded."""
    params = settings["params"]
    settings["card"] = _bare_card(kind, params["method"], settings["classes"])
    if kind == "text":
        params["balanced"] = False
        settings["card"]["operating_point"] = {"balanced": False}
    settings["fitted"] = {"top_words_": [], "links": []} | settings["fitted"]
    settings["weights"] = [1.0] * len(settings["classes"])
    settings["reading"] = json.loads(json.dumps(_NO_OPTIONS))


def _node_to_format_4(settings: Settings) -> None:
    card, fitted = settings["card"], settings["fitted"]
    shares = (card.get("prevalence") or {}).values()
    settings["risks"] = {
        "counts": [round(share * card["sample_size"]) for share in shares],
        "event": event_of(card["classes"], (1, 1), card.get("event")),
        "quantiles": None,
    }
    settings["recalibration"] = fitted["profile"] = None
    fitted["patients_named"] = bool(settings["reading"]["group"])
    fitted["top_words_"] = [
        [[_quantity_in_words(phrase), weight] for phrase, weight in top]
        for top in fitted["top_words_"]
    ]


def _quantity_in_words(phrase: str) -> str:
    """Reword `(high) yom` as `a higher number before 'yom'`, and so on."""
    if not (parts := re.fullmatch(r"(.*?) ?\((high|low)\) ?(.*)", phrase)):
        return phrase
    sides = {"after": parts[1], "before": re.sub(r" ?\((high|low)\)", "", parts[3]).strip()}
    where = " and ".join(f"{side} '{words}'" for side, words in sides.items() if words)
    return f"a {parts[2]}er number {where}".strip()


def _bare_card(kind: str, method: str, classes: list[Any]) -> Settings:
    note = "Format 1 recorded no sample or scores: fit again to get a full card."
    return {"kind": kind, "method": method, "classes": classes, "notes": [note], "versions": {}}
