"""Check the config against its schemas, and apply its rules to find one model's values."""

import difflib
import math
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, validators
from jsonschema.exceptions import best_match

from contime.data import catalog
from contime.data.catalog import DatasetInfo
from contime.errors import InputError

Config = dict[str, Any]

SCHEMAS = Path("workflow/schemas")
KINDS = {"early": {"series"}, "node": {"notes", "images", "points"}}  # of each half's data sets
SELECTORS = ("datasets", "kinds", "methods", "variants", "stand_in")
LAYERS = ("defaults", "training", "overrides")  # with `variants`, the keys that hold rules
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WORDS = {"true": True, "false": False, "null": None}
# Their values are text even if all digits.
_TEXT_KEYS = ("protocol", "datasets", "encoders", "metrics", "own")

# JSON Schema counts 5.0 as an integer and YAML's .nan as a number; the code that reads them cannot.
_TYPES = Draft202012Validator.TYPE_CHECKER.redefine_many(
    {
        "integer": lambda _, value: type(value) is int,
        "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
    }
)
_Validator = validators.extend(Draft202012Validator, type_checker=_TYPES)


def checked(config: Config, schemas: Path = SCHEMAS) -> Config:
    """Return the config with its values typed. An InputError names the first bad or unknown key."""
    config = _typed(config, [])
    _check(config, schemas / "config.schema.yaml", [])
    for half in KINDS:
        _check(config[half], schemas / f"{half}.schema.yaml", [half])
    return config


def settings(config: Config, half: str, info: DatasetInfo, method: str, *variants: str) -> Config:
    """Return a half's section, changed in turn by each of its rules that selects this model."""
    found = config[half] | {"settings": {}}
    about: dict[str, list[str]] = dict(
        datasets=[info.name], kinds=[info.kind], methods=[method], variants=[*variants]
    )
    for _, rule in rules(config, half):
        # The demo and the credentialed MIMIC share their names but want different budgets.
        if rule.get("stand_in", bool(info.stand_in)) == bool(info.stand_in) and all(
            any(fnmatchcase(name, pattern) for name in about[key] for pattern in rule[key])
            for key in about.keys() & rule.keys()
        ):
            # A setting fixes a value, so it gives way to a later grid over that value.
            kept = {k: v for k, v in found["settings"].items() if k not in (rule.get("grid") or ())}
            found |= {key: rule[key] for key in rule if key not in SELECTORS}
            found["settings"] = kept | rule.get("settings", {})
    return found | {"splits": min(config["splits"], found.get("splits", config["splits"]))}


def rules(config: Config, half: str) -> Iterator[tuple[str, Config]]:
    """Yield a half's rules in the order in which they apply, each with its key in the config.

    The protocol's come first. The user's come last, from the most general to the most particular.
    """
    section = config[half]
    yield f"{half}.defaults", section.get("defaults", {})
    for index, rule in enumerate(section.get("training", [])):
        yield f"{half}.training[{index}]", rule
    yield half, {key: value for key, value in section.items() if key not in (*SELECTORS, *LAYERS)}
    for method, variants in section.get("variants", {}).items():
        for name, values in variants.items():
            yield f"{half}.variants", values | {"methods": [method], "variants": [name]}
    for index, rule in enumerate(section.get("overrides", [])):
        yield f"{half}.overrides[{index}]", rule


def datasets(config: Config, half: str, methods: Collection[str]) -> list[DatasetInfo]:
    """List a half's data sets and then the user's own. An InputError names an unknown name."""
    every = catalog.datasets(config["data"]).values()
    known = {info.name: info for info in every if info.kind in KINDS[half]}
    for name in config[half]["methods"]:
        refuse_unknown(f"{half}.methods", name, methods)
    for place, rule in rules(config, half):
        _matching(f"{place}.methods", rule.get("methods", []), methods)
        _matching(f"{place}.datasets", rule.get("datasets", []), known)
    chosen = _matching(f"{half}.datasets", config[half]["datasets"], known)
    own = [name for name, info in known.items() if info.own]
    return [known[name] for name in dict.fromkeys([*chosen, *own])]


def _matching(key: str, patterns: list[str], known: Collection[str]) -> list[str]:
    """List the names that the patterns match. Each pattern must match some."""
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in known):
            refuse_unknown(key, pattern, known)
    return [name for pattern in patterns for name in known if fnmatchcase(name, pattern)]


def refuse_unknown(key: str, name: str, known: Collection[str]) -> None:
    """Raise an InputError that lists the choices, unless `name` is one of them."""
    if name not in known:
        raise InputError(f"config: {key}: {name!r} is not one of {', '.join(known)}")


def _typed(value: Any, place: list[Any]) -> Any:
    """Turn text into numbers and truth values.

    Snakemake gives every value within `--config "key={…}"` as text, and YAML gives 1e-3 so.
    """
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str):  # YAML reads `1` and `no` as a number and a truth value
                raise InputError(f"config: {_key([*place, str(key)])}: put this key in quotes")
        return {key: _typed(inner, [*place, key]) for key, inner in value.items()}
    if isinstance(value, list):
        return [_typed(inner, [*place, index]) for index, inner in enumerate(value)]
    if not isinstance(value, str) or any(key in _TEXT_KEYS for key in place):
        return value
    if _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return _WORDS.get(value.lower(), value)


def _check(section: Any, path: Path, prefix: list[str]) -> None:
    schema = yaml.safe_load(path.read_text(encoding="utf-8"))
    if not (error := best_match(_Validator(schema).iter_errors(section))):
        return
    place, cause = [*prefix, *error.absolute_path], error.message
    if error.validator == "additionalProperties":
        patterns = " ".join(error.schema.get("patternProperties", {}))  # such as ^(a|b)$
        known = [*error.schema.get("properties", {}), *re.findall(r"\w+", patterns)]
        place.append(next(key for key in error.instance if key not in known))
        close = difflib.get_close_matches(place[-1], known, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
        cause = f"unknown key; {hint}"
    elif error.validator == "required":
        cause += "; restore this release's config.yaml, and pass your own file with --configfile"
    raise InputError(f"config: {_key(place)}: {cause}" if place else f"config: {cause}")


def _key(place: list[Any]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return "".join(parts).lstrip(".")
