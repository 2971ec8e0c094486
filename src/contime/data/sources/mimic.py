"""Turn MIMIC-IV-ED stays into notes, from the open demo or the user's credentialed copy."""

import gzip
import hashlib
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from contime.data.dataset import Dataset
from contime.data.declaration import File, Source
from contime.data.sentences import TASKS, join, sentence, task_datasets, triage_note, vital_words
from contime.errors import InputError

URL = "https://physionet.org/files/mimic-iv{}-demo/2.2/{}"
# Each file's `content_digest`, which a repacked copy has too.
CONTENTS = {
    "ed/diagnosis.csv.gz": "de2ac6b7bc93902d383e1bc7f9289098",
    "ed/edstays.csv.gz": "fd647869a2da2de783fa99be92ac6700",
    "ed/medrecon.csv.gz": "fa124d08ca4e01293cc5efb5ded2c355",
    "ed/pyxis.csv.gz": "ca3d9c3d1c729467459b72c37230216c",
    "ed/triage.csv.gz": "eadd0340f67f09b88ca4644fbca141ef",
    "ed/vitalsign.csv.gz": "52ee05f6a4dbf73f3e532389b3cc5c21",
    "hosp/admissions.csv.gz": "dd52a74b2e019632434ab0860b966640",
    "hosp/patients.csv.gz": "2c71db340c5491a0e699e8941cd61441",
    "icu/icustays.csv.gz": "7f8fc84a1a56bafca1ce8571b5ab75c2",
}
SOURCE = Source(
    name="mimic",
    kind="notes",
    datasets={f"mimic-{task}": f"MIMIC-IV-ED {title}" for task, (title, _) in TASKS.items()},
    stand_in="the MIMIC-IV-ED demo of 64 patients, too small for verdicts",
    folder="mimic-demo",
    files=tuple(
        File(name, None, URL.format("-ed" * name.startswith("ed/"), name), content=content)
        for name, content in CONTENTS.items()
    ),
    download_mb=0.2,
    full_set=tuple(CONTENTS),
)

CHUNK_ROWS = 100_000
MAX_ITEMS = 30  # in one sentence, so that memory grows with the stays and not with their rows
MIN_AGE_COVERAGE = 0.99
# These three exist only with a hospital record. The paper's notes have them, so the whole-visit
# notes do too, and the report measures what they give away.
HINDSIGHT = ["insurance", "language", "marital_status"]
HOME = ("HOME", "HOME HEALTH CARE")  # discharge locations
VITALS = {
    "temperature": "fahrenheit",
    "heartrate": "pulse",
    "resprate": "breaths",
    "o2sat": "oxygen",
    "sbp": "systolic",
    "dbp": "diastolic",
}
ARRIVAL = {"AMBULANCE": "by ambulance", "HELICOPTER": "by helicopter", "WALK IN": "unaided"}


def content_digest(path: Path) -> str:
    """Hash the table's lines, whatever the compression."""
    lines = gzip.decompress(path.read_bytes()).splitlines()
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:32]


def _chunks(raw: Path, table: str, columns: list[str]) -> Iterator[pd.DataFrame]:
    path = raw / f"{table}.csv.gz"
    try:
        with pd.read_csv(path, usecols=columns, dtype=str, chunksize=CHUNK_ROWS) as reader:
            yield from reader
    except (ValueError, EOFError, OSError, zlib.error) as error:
        raise InputError(f"{path}: not MIMIC-IV's {table} table ({error})") from error


def _table(raw: Path, table: str, key: str, columns: list[str]) -> pd.DataFrame:
    """Read a table that has about one row a stay or patient, indexed by `key`."""
    rows = pd.concat(_chunks(raw, table, [key, *columns]))
    return rows.dropna(subset=key).drop_duplicates(key).set_index(key)


def _listed(
    raw: Path, table: str, columns: list[str], words: Callable[[pd.DataFrame], list[pd.Series]]
) -> pd.Series:
    """Map each stay to the distinct words of its rows in a long table, read in chunks."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    for chunk in _chunks(raw, table, ["stay_id", *columns]):
        rows = zip(*(column.fillna("").tolist() for column in words(chunk[columns])), strict=True)
        for stay, row in zip(chunk["stay_id"].tolist(), rows, strict=True):
            items = found[stay]
            for word in filter(None, row):
                if word not in items and len(items) < MAX_ITEMS:
                    items.append(sys.intern(word))
    return pd.Series({stay: ", ".join(items) for stay, items in found.items()}, dtype=str)


def _names(raw: Path, table: str, column: str) -> pd.Series:
    return _listed(raw, table, [column], lambda chunk: [chunk[column].str.lower().str.strip("* ")])


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Rename measurements as `sentences` calls them. Free text, as in pain, is missing."""
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float).rename(columns=VITALS)
    degrees = numbers["fahrenheit"]
    numbers["fahrenheit"] = degrees.mask(degrees.between(25, 45), degrees * 1.8 + 32)  # Celsius
    return numbers


def _age(raw: Path, stays: pd.DataFrame) -> pd.Series:
    anchors = _table(raw, "hosp/patients", "subject_id", ["anchor_age", "anchor_year"])
    anchors = anchors.reindex(stays["subject_id"]).set_axis(stays.index)
    years = anchors.assign(arrival=stays["intime"].str[:4]).apply(pd.to_numeric, errors="coerce")
    age = years["anchor_age"] + years["arrival"] - years["anchor_year"]
    # If the hospital's table lacked those who were sent home, having an age would give the
    # outcome away. Then no note has one.
    return age if age.notna().mean() >= MIN_AGE_COVERAGE else age * float("nan")


def _triage_notes(raw: Path, stays: pd.DataFrame, age: pd.Series) -> pd.Series:
    triage = _table(raw, "ed/triage", "stay_id", [*VITALS, "pain", "acuity", "chiefcomplaint"])
    triage = triage.reindex(stays.index)
    race = stays["race"].str.lower().str.split(r" - |/", n=1, regex=True).str[0]
    return triage_note(
        _numbers(triage.drop(columns="chiefcomplaint")).assign(
            age=age,
            person=join([stays["gender"].map({"F": "female", "M": "male"}), race]),
            arrival=stays["arrival_transport"].map(ARRIVAL),
            complaint=triage["chiefcomplaint"].str.lower(),
        )
    )


def _later_sentences(raw: Path, admissions: pd.DataFrame) -> Iterator[pd.Series]:
    """Describe what is recorded after triage. `admissions` is indexed by stay."""
    for column in HINDSIGHT:
        words = admissions[column].str.lower().replace("?", "")
        yield sentence(column.replace("_", " ").capitalize(), words)
    stays = admissions.index
    yield sentence("Takes", _names(raw, "ed/medrecon", "name").reindex(stays))
    vitals = _listed(raw, "ed/vitalsign", [*VITALS], lambda rows: vital_words(_numbers(rows)))
    yield sentence("Later", vitals.reindex(stays))
    yield sentence("Given", _names(raw, "ed/pyxis", "name").reindex(stays))
    yield sentence("Diagnosed", _names(raw, "ed/diagnosis", "icd_title").reindex(stays))


def _outcomes(raw: Path, stays: pd.DataFrame, admissions: pd.DataFrame) -> pd.DataFrame:
    admitted = stays["disposition"] == "ADMITTED"
    recorded = admitted & admissions["hospital_expire_flag"].notna()
    died, location = admissions["hospital_expire_flag"] == "1", admissions["discharge_location"]
    in_icu = stays["hadm_id"].isin(_table(raw, "icu/icustays", "hadm_id", []).index)
    labels = {
        "admission": admitted.where(stays["disposition"].notna()),
        "discharge": (died | ~location.isin(HOME)).where(recorded & (died | location.notna())),
        "mortality": died.where(recorded),
        "icu": in_icu.where(recorded),
    }
    return pd.DataFrame(labels).astype(float)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield a data set for each of the four outcomes."""
    arrival = ["intime", "gender", "race", "arrival_transport"]
    stays = _table(raw, "ed/edstays", "stay_id", ["subject_id", "hadm_id", "disposition", *arrival])
    stays = stays.sort_index()
    outcome = ["discharge_location", "hospital_expire_flag"]
    admissions = _table(raw, "hosp/admissions", "hadm_id", [*HINDSIGHT, *outcome])
    admissions = admissions.reindex(stays["hadm_id"]).set_axis(stays.index)
    age = _age(raw, stays)
    text = _triage_notes(raw, stays, age)
    visits = _outcomes(raw, stays, admissions).assign(
        id=stays.index,
        patient=stays["subject_id"],
        text=text,
        text_visit=join([text, *_later_sentences(raw, admissions)], " "),
    )
    facts = {
        "visits": len(stays),
        "patients": stays["subject_id"].nunique(),
        "age_in_notes": bool(age.notna().any()),
    }
    yield from task_datasets("mimic", visits, facts)
