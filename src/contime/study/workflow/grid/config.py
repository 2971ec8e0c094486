"""The config: checked against the schemas, and read through rules that both halves share."""

import difflib
import math
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from contime.data import catalog
from contime.data.catalog import DatasetInfo
from contime.errors import InputError

Config = dict[str, Any]

SCHEMAS = Path("workflow/schemas")
KINDS = {"early": {"series"}, "node": {"notes", "images", "points"}}  # of each half's data sets
SELECTORS = ("datasets", "kinds", "methods", "variants", "stand_in")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WORDS = {"true": True, "false": False, "null": None}
_TEXT_KEYS = ("protocol", "datasets", "encoding")  # whose values are text even if all digits

# JSON Schema counts 5.0 as an integer and YAML's .nan as a number; the code that reads them cannot.
_TYPES = Draft202012Validator.TYPE_CHECKER.redefine_many(
    {
        "integer": lambda _, value: type(value) is int,
        "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
    }
)
_Validator = validators.extend(Draft202012Validator, type_checker=_TYPES)


def checked(config: Config, schemas: Path = SCHEMAS) -> Config:
    """The config with its values typed. An InputError names the first bad or unknown key."""
    config = _typed(config, [])
    _check(config, schemas / "config.schema.yaml", [])
    for half in KINDS:
        _check(config[half], schemas / f"{half}.schema.yaml", [half])
    return config


def settings(config: Config, half: str, info: DatasetInfo, method: str, variant: str) -> Config:
    """A half's section, changed in turn by each of its rules that selects this model."""
    found = dict(config[half])
    about = dict(datasets=info.name, kinds=info.kind, methods=method, variants=variant)
    for _, rule in rules(config, half):
        # The demo and the credentialed MIMIC share their names but want different budgets.
        if rule.get("stand_in", bool(info.stand_in)) == bool(info.stand_in) and all(
            any(fnmatchcase(value, pattern) for pattern in rule.get(key, ["*"]))
            for key, value in about.items()
        ):
            added = found.get("settings", {}) | rule.get("settings", {})
            found |= {key: rule[key] for key in rule if key not in SELECTORS} | {"settings": added}
    return found | {"splits": min(config["splits"], found.get("splits", config["splits"]))}


def rules(config: Config, half: str) -> Iterator[tuple[str, Config]]:
    """A half's rules in the order in which they apply, each with its place in the config."""
    for key in ("training", "overrides"):
        for index, rule in enumerate(config[half].get(key, [])):
            yield f"{half}.{key}[{index}]", rule


def datasets(config: Config, half: str, methods: Collection[str]) -> list[DatasetInfo]:
    """A half's data sets and then the user's own, once its names are found to be known ones."""
    every = catalog.datasets(config["data"]).values()
    known = {info.name: info for info in every if info.kind in KINDS[half]}
    for key, valid in ("datasets", known), ("methods", methods):
        for name in config[half][key]:
            refuse_unknown(f"{half}.{key}", name, valid)
        for place, rule in rules(config, half):
            for pattern in rule.get(key, []):
                if not any(fnmatchcase(name, pattern) for name in valid):
                    refuse_unknown(f"{place}.{key}", pattern, valid)
    own = [name for name, info in known.items() if info.own]
    return [known[name] for name in dict.fromkeys([*config[half]["datasets"], *own])]


def refuse_unknown(key: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(f"config: {key}: {name!r} is not one of {', '.join(known)}")


def _typed(value: Any, place: list[Any]) -> Any:
    """Snakemake gives every value within `--config "key={…}"` as text, and YAML gives 1e-3 so."""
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
    errors: Iterator[ValidationError] = _Validator(schema).iter_errors(section)
    if error := best_match(errors):
        place = [*prefix, *error.absolute_path]
        raise InputError(f"config: {_explain(error, place)}")


def _explain(error: ValidationError, place: list[Any]) -> str:
    if error.validator == "additionalProperties":
        patterns = " ".join(error.schema.get("patternProperties", {}))  # such as ^(a|b)$
        known = [*error.schema.get("properties", {}), *re.findall(r"\w+", patterns)]
        unknown = next(str(key) for key in error.instance if key not in known)
        close = difflib.get_close_matches(unknown, known, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
        return f"{_key([*place, unknown])}: unknown key; {hint}"
    return f"{_key(place)}: {error.message}" if place else error.message


def _key(place: list[Any]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return "".join(parts).lstrip(".")
