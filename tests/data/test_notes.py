"""Notes and labels of NHAMCS, MIMIC and GoEmotions, on made-up rows."""

import gzip

import numpy as np
import pandas as pd
import pytest

from contime.data import catalog, store
from contime.data.pipeline import manifest
from contime.data.pipeline.prepare import prepare
from contime.data.sentences import VITALS, band
from contime.data.sources import goemotions, mimic, nhamcs
from contime.errors import InputError

FORMATS = """   VALUE RFVF
      -9 ='Blank'
   10100 ='Fever, NOS'
   71370 ='Direct admission to hospital'
;
VALUE $DIAGF
'K50-'="Crohn's disease (regional enteritis)"  /* a comment */
'ZZZ2'='Discharge disposition reported instead of diagnosis'
;
   VALUE $MEDCODF
"-9   "="NO ENTRY MADE"
"00002"="TAMIFLU"
"00004"="LIDODERM PATCH"
;
"""
VITAL_COLUMNS = "temperature,heartrate,resprate,o2sat,sbp,dbp"
MIMIC = {
    "ed/edstays": """subject_id,hadm_id,stay_id,intime,gender,race,arrival_transport,disposition
        1,10,100,2152-01-01,F,WHITE - RUSSIAN,AMBULANCE,ADMITTED
        1,,101,2150-01-01,F,WHITE - RUSSIAN,UNKNOWN,HOME
        2,20,102,2150-01-01,M,ASIAN,WALK IN,HOME
        3,30,103,2150-01-01,M,BLACK/AFRICAN,WALK IN,ADMITTED""",
    "ed/triage": f"""stay_id,{VITAL_COLUMNS},pain,acuity,chiefcomplaint
        100,39.5,110,18,99,120,879,unable,2,Chest PAIN
        101,98,70,18,99,120,80,8,4,""",
    "ed/vitalsign": f"stay_id,{VITAL_COLUMNS}\n100,,,,85,,\n100,,,,86,80,",
    "ed/medrecon": "stay_id,name\n100,*Statin\n102,Iron\n100,statin\n100,Insulin",
    "ed/pyxis": "stay_id,name\n100,Aspirin",
    "ed/diagnosis": "stay_id,icd_title\n100,SEPSIS",
    "hosp/patients": "subject_id,anchor_age,anchor_year\n1,59,2150\n2,30,2150\n3,91,2150",
    "hosp/admissions": """hadm_id,insurance,language,marital_status,discharge_location,\
hospital_expire_flag
        10,Medicare,?,,DIED,1
        20,Other,ENGLISH,SINGLE,HOME HEALTH CARE,0
        30,Other,ENGLISH,SINGLE,,0""",
    "icu/icustays": "hadm_id\n10\n10",
}


def write_mimic(folder, tables=MIMIC):
    for name, text in tables.items():
        path = folder / f"{name}.csv.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress("\n".join(map(str.strip, text.splitlines())).encode()))
    return folder


def test_bands_include_their_lower_edge_and_skip_impossible_values():
    values = pd.Series([np.nan, 0, 49, 50, 100, 101, 121, 998])
    expected = ["", "", "bradycardic", "", "", "tachycardic", "racing pulse", ""]
    assert band(values, VITALS["pulse"]).tolist() == expected


def test_an_nhamcs_visit_becomes_sentences_with_no_word_of_the_outcome(tmp_path):
    (tmp_path / "codes.txt").write_text(FORMATS, newline="\r\n")
    codes = nhamcs.read_codes(tmp_path / "codes.txt")
    blank = dict.fromkeys(nhamcs.COLUMNS, -9.0)
    blank |= dict.fromkeys([*nhamcs.DIAGNOSES, *nhamcs.DRUGS], "-9")
    visit = blank | {"AGE": 74, "SEX": 1, "ARREMS": 1, "TEMPF": 1012, "PULSE": 998, "IMMEDR": 7}
    visit |= {"RFV1": 71370, "RFV2": 10100, "DIAG1": "K50-", "DIAG2": "ZZZ2"}
    visit |= {"MED1": "00002", "GPMED1": 3, "MED2": "00004", "GPMED2": 2}
    admitted = visit | dict.fromkeys(nhamcs.OUTCOMES, 1)
    notes = nhamcs.notes(pd.DataFrame([visit, admitted, blank]), codes)
    triage = "Patient 70s female. Arrived by ambulance. Reports fever. Vitals febrile."
    assert notes["text"].tolist() == [triage, triage, "Vitals unrecorded."]
    assert set(notes["text_visit"][:2]) == {f"{triage} Given tamiflu. Diagnosed crohn's disease."}


def test_nhamcs_labels_are_unknown_where_they_do_not_apply():
    rows = [[0, -7, -7, -7], [1, 1, 1, 6], [1, 3, 1, 1], [1, -7, 2, -8], [1, -8, -9, 2]]
    labels = nhamcs.outcomes(pd.DataFrame(rows, columns=["ADMITHOS", "ADISP", "HDSTAT", "ADMIT"]))
    assert labels.fillna(-1).to_dict("list") == {
        "admission": [0, 1, 1, 1, 1],
        "discharge": [-1, 0, 1, 1, -1],
        "mortality": [-1, 0, 0, 1, -1],
        "icu": [-1, 0, 1, -1, 0],
    }


@pytest.mark.parametrize("chunk_rows", [1, 1000])
def test_mimic_notes_and_labels_whatever_the_chunk_size(tmp_path, monkeypatch, chunk_rows):
    monkeypatch.setattr(mimic, "CHUNK_ROWS", chunk_rows)
    datasets = {dataset.name: dataset for dataset in mimic.build(write_mimic(tmp_path))}
    units = datasets["mimic-admission"].units
    triage = (
        "Patient 60s female, white. Arrived by ambulance. Reports chest pain. Triage emergent. "
        "Vitals febrile, tachycardic."
    )
    assert units["text"][0] == triage
    assert units["text_visit"][0] == (
        f"{triage} Insurance medicare. Takes statin, insulin. Later hypoxic, hypotensive. "
        "Given aspirin. Diagnosed sepsis."
    )
    assert units["group"].tolist() == ["1", "1", "2", "3"]
    assert all(dataset.split_by_group for dataset in datasets.values())
    assert {n: dict(d.units[["id", "label"]].to_numpy()) for n, d in datasets.items()} == {
        "mimic-admission": {"100": 1, "101": 0, "102": 0, "103": 1},
        "mimic-discharge": {"100": 1},
        "mimic-mortality": {"100": 1, "103": 0},
        "mimic-icu": {"100": 1, "103": 0},
    }


def test_triage_notes_do_not_depend_on_what_happened_later(tmp_path):
    later = ["hosp/admissions", "icu/icustays", "ed/medrecon", "ed/pyxis", "ed/diagnosis"]
    emptied = {name: MIMIC[name].splitlines()[0] for name in [*later, "ed/vitalsign"]}
    emptied["ed/edstays"] = MIMIC["ed/edstays"].replace("ADMITTED", "HOME")
    before = next(mimic.build(write_mimic(tmp_path)))
    after = next(mimic.build(write_mimic(tmp_path, emptied)))
    assert before.units["text"].tolist() == after.units["text"].tolist()


def test_age_is_left_out_if_only_some_patients_have_one(tmp_path):
    few = {"hosp/patients": "subject_id,anchor_age,anchor_year\n1,59,2150"}
    dataset = next(mimic.build(write_mimic(tmp_path, MIMIC | few)))
    assert dataset.units["text"][0].startswith("Patient female")
    assert not dataset.facts["age_in_notes"]


def test_the_full_set_stays_private_and_gives_way_when_the_config_drops_it(tmp_path):
    root, config = tmp_path / "data", {"mimic": str(write_mimic(tmp_path / "full"))}
    info = catalog.describe("mimic-icu", config)
    assert info.private and info.stand_in is None
    prepare("mimic", root, config)
    assert len(store.load("mimic-admission", root)) == 4
    assert not (root / "raw").exists() and not (root / "processed").exists()
    write_mimic(tmp_path / "full", {"ed/pyxis": "stay_id\n100"})
    assert not manifest.is_prepared("mimic", root, config)
    with pytest.raises(InputError, match=r"pyxis.csv.gz.*name"):
        prepare("mimic", root, config)
    with pytest.raises(InputError, match="fetch mimic"):
        prepare("mimic", root, {"mimic": None})
    assert not (root / "private/mimic").exists()


def test_goemotions_keeps_pure_sentiments_and_groups_copies(tmp_path):
    (tmp_path / "train.tsv").write_text('Thanks!\t15,17\ta\n"A ""mixed"" bag"\t2,17\tb\n')
    (tmp_path / "dev.tsv").write_text("NA\t27\tc\nHuh\t6\td\n")
    (tmp_path / "test.tsv").write_text('thanks\t15\te\n"So ""bad"""\t2\tf\n')
    (dataset,) = goemotions.build(tmp_path)
    assert dataset.units["text"].tolist() == ["Thanks!", "NA", "thanks", 'So "bad"']
    assert dataset.labels.tolist() == [2, 1, 2, 0]
    assert dataset.units["group"].tolist() == ["0", "1", "0", "2"] and dataset.split_by_group
