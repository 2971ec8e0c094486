"""Turn NHAMCS, a survey of US emergency visits, into notes that stand in for MIMIC-IV-ED."""

import hashlib
import re
import zipfile
from collections import ChainMap
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from contime.data.dataset import Dataset
from contime.data.declaration import File, Source
from contime.data.sentences import TASKS, join, sentence, task_datasets, triage_note

URL = "https://ftp.cdc.gov/pub/Health_Statistics/NCHS/Dataset_Documentation/NHAMCS/sas/"
# Each file's `content_digest`, which a repacked copy has too.
CONTENTS = {
    "ed2016_sas.zip": "26efc0edb4149c13822f60e8ee5b0626",
    "ed2017_sas.zip": "9ff26926c4570a1cbeb889d8eadc1028",
    "ed2018_sas.zip": "dc465eca66031164bbf3b7e6a0d25494",
    "ed2019_sas.zip": "0d9f261ea4f2de5f596b06a5d41d9765",
    "ed2020_sas.zip": "91fa3ddd57d08245f31aa1ed9832b516",
    "ed2021_sas.zip": "ba5dcdfae6af9cb4e52b2ac274946bcd",
    "ed18for.txt": "26227fa8c1895cd05c1251cb83c5da88",
    "ed19for.txt": "a29222827ed5e4efe4508719ee98fb54",
    "ed20for.txt": "b103ce9107b8877aaac4c5f79f181841",
    "ed21for.txt": "79e7b00eed1046874b47e97880cc91dd",
}
SOURCE = Source(
    name="nhamcs",
    kind="notes",
    datasets={f"nhamcs-{task}": f"NHAMCS {title}" for task, (title, _) in TASKS.items()},
    stand_in="NHAMCS survey visits, in place of MIMIC-IV-ED",
    folder="nhamcs",
    files=tuple(
        File(name, None, URL + name, content=content) for name, content in CONTENTS.items()
    ),
    download_mb=24,
)

YEARS = range(2016, 2022)
TABLE_YEARS = range(2018, 2022)  # the years that have a table of codes
NUMBERS = {
    "AGE": "age",
    "IMMEDR": "acuity",
    "PAINSCALE": "pain",
    "TEMPF": "fahrenheit",
    "PULSE": "pulse",
    "RESPR": "breaths",
    "POPCT": "oxygen",
    "BPSYS": "systolic",
    "BPDIAS": "diastolic",
}
DOPPLER = 998
WORDS = {
    "SEX": {1: "female", 2: "male"},
    "RACERETH": {1: "white", 2: "black", 3: "hispanic"},
    "ARREMS": {1: "by ambulance", 2: "unaided"},
    "RESIDNCE": {2: "from nursing facility", 3: "homeless"},
    "PAYTYPER": {1: "insured", 2: "medicare", 3: "medicaid", 4: "compensation", 5: "uninsured"},
}
REASONS = [f"RFV{i}" for i in range(1, 6)]
DIAGNOSES = [f"DIAG{i}" for i in range(1, 6)]
DRUGS = {f"MED{i}": f"GPMED{i}" for i in range(1, 31)}  # drug → where it was given
GIVEN_IN_DEPARTMENT = (1, 3)
OUTCOMES = ["ADMITHOS", "ADISP", "HDSTAT", "ADMIT"]
COLUMNS = [*NUMBERS, *WORDS, *REASONS, *DIAGNOSES, *DRUGS, *DRUGS.values(), *OUTCOMES]
# Codes that say how the visit ended: direct admission, dead on arrival, left unseen, disposition.
OUTCOME_CODES = {"71370", "58350", "ZZZ1", "ZZZ2"}

Codes = dict[str, dict[str, str]]  # table → code → words
TABLE = re.compile(r"^\s*VALUE\s+\$?(RFVF|DIAGF|MEDCODF)\b(.*?)^\s*;", re.M | re.S)
ENTRY = re.compile(r"""^\s*['"]?([\w-]+)\s*['"]?\s*=\s*(['"])(.*)\2""", re.M)
# Words that fill the survey's code titles and say nothing about the patient.
PADDING = re.compile(
    r"(?<=pain), ache\b.*|\(.*?(\)|$)|\w*\.\.\.+$|[,;]|\b(other and )?unspecified( of\b)?"
    r"|\b(nos|nec|unsp|not elsewhere classified)\b"
)


def read_codes(path: Path) -> Codes:
    """Read the tables of reasons, diagnoses and drugs in a SAS format file."""
    return {
        name: {
            code.rstrip("-"): " ".join(PADDING.sub(" ", title.lower()).split())
            for code, _, title in ENTRY.findall(body)
            if not code.startswith("-") and code.rstrip("-") not in OUTCOME_CODES
        }
        for name, body in TABLE.findall(path.read_text("latin-1"))
    }


def content_digest(path: Path) -> str:
    """Hash an archive's one member, or a text file's words, however they are packed."""
    if path.suffix == ".txt":
        return hashlib.sha256(b" ".join(path.read_bytes().split())).hexdigest()[:32]
    with zipfile.ZipFile(path) as archive:
        return hashlib.sha256(archive.read(archive.infolist()[0])).hexdigest()[:32]


def _decode(column: pd.Series, titles: dict[str, str]) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        column = column.fillna(-9).astype(int).astype(str)
    return column.str.rstrip("- ").map(titles)


def outcomes(table: pd.DataFrame) -> pd.DataFrame:
    """Make a column for each task: 1, 0, or NaN where the label is unknown or does not apply."""
    admitted, died = table["ADMITHOS"] == 1, table["HDSTAT"] == 2
    not_home = died | table["ADISP"].between(2, 4)
    labels = {
        "admission": admitted,
        "discharge": not_home.where(admitted & (died | (table["ADISP"] > 0))),
        "mortality": died.where(admitted & (table["HDSTAT"] > 0)),
        "icu": (table["ADMIT"] == 1).where(admitted & (table["ADMIT"] > 0)),
    }
    return pd.DataFrame(labels).astype(float)


def notes(table: pd.DataFrame, codes: Codes) -> pd.DataFrame:
    """Write each visit's triage-time note and whole-visit note."""
    visits = table[list(NUMBERS)].rename(columns=NUMBERS)
    visits = visits.where((visits >= 0) & ((visits != DOPPLER) | (visits.columns == "fahrenheit")))
    visits["fahrenheit"] /= 10
    words = {name: table[name].map(meaning) for name, meaning in WORDS.items()}
    visits["person"] = join([words["SEX"], words["RACERETH"], words["PAYTYPER"]])
    visits["arrival"] = join([words["ARREMS"], words["RESIDNCE"]])
    visits["complaint"] = join([_decode(table[name], codes["RFVF"]) for name in REASONS])
    text = triage_note(visits)
    drugs = [
        _decode(table[drug], codes["MEDCODF"]).where(table[place].isin(GIVEN_IN_DEPARTMENT))
        for drug, place in DRUGS.items()
    ]
    diagnoses = [_decode(table[name], codes["DIAGF"]) for name in DIAGNOSES]
    later = [sentence("Given", join(drugs)), sentence("Diagnosed", join(diagnoses))]
    return pd.DataFrame({"text": text, "text_visit": join([text, *later], " ")})


def build(raw: Path) -> Iterator[Dataset]:
    """Yield a data set for each of the four outcomes."""
    tables = {year: read_codes(raw / f"ed{year % 100}for.txt") for year in TABLE_YEARS}
    years = []
    for year in YEARS:
        # The nearest year's title for a code wins.
        nearest = [tables[y] for y in sorted(tables, key=lambda y: (abs(y - year), -y))]
        codes = {name: dict(ChainMap(*(t[name] for t in nearest))) for name in nearest[0]}
        table = pd.read_sas(raw / f"ed{year}_sas.zip", format="sas7bdat", encoding="latin-1")
        table = table[COLUMNS]
        ids = [f"{year}-{row}" for row in range(len(table))]
        years.append(notes(table, codes).join(outcomes(table)).assign(id=ids))
    visits = pd.concat(years, ignore_index=True)
    yield from task_datasets("nhamcs", visits, {"visits": len(visits), "years": list(YEARS)})
