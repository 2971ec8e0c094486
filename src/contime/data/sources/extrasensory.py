"""Cut ExtraSensory into 100-minute windows, labelled by whether the person walks or runs."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from contime.data import windows
from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source
from contime.data.series import SeriesSet
from contime.errors import InputError

URL = (
    "http://extrasensory.ucsd.edu/data/primary_data_files/ExtraSensory.per_uuid_features_labels.zip"
)
CONTENTS = {  # the `content_digest` of each user's file
    "00EABED2-271D-49D8-B599-1D4A09240601": "2e2acd9b35b19fc4ee61f8de6d74137a",
    "098A72A5-E3E5-4F54-A152-BBDA0DF7B694": "f1f0f23d2955492cd9068885280ab272",
    "0A986513-7828-4D53-AA1F-E02D6DF9561B": "69624cd51327ba58bf74730441537304",
    "0BFC35E2-4817-4865-BFA7-764742302A2D": "d15ef38d087b4432a2e4225b9d561e7b",
    "1155FF54-63D3-4AB2-9863-8385D0BD0A13": "d81daed25d312721bc29ae3fafbdaf70",
    "1538C99F-BA1E-4EFB-A949-6C7C47701B20": "57bd873e93b071ead16954f0016e51f8",
    "24E40C4C-A349-4F9F-93AB-01D00FB994AF": "60cf0252394094da9d8c37f7f4137c51",
    "27E04243-B138-4F40-A164-F40B60165CF3": "8816c37d5097d2b2e2df1a5880f6b2d2",
    "33A85C34-CFE4-4732-9E73-0A7AC861B27A": "31d82f2fd74523bb03c000d0d466a393",
    "3600D531-0C55-44A7-AE95-A7A38519464E": "a40c41245abe4970a4abde54f712f45c",
    "40E170A7-607B-4578-AF04-F021C3B0384A": "3504605901e1d636e2b3608475869049",
    "481F4DD2-7689-43B9-A2AA-C8772227162B": "a140c3f623636d00c615e11b9f4555e6",
    "4E98F91F-4654-42EF-B908-A3389443F2E7": "c034afcebd12e27dedf61c16aa197d0e",
    "4FC32141-E888-4BFF-8804-12559A491D8C": "54036fa72df9fed835f46bd2cc9c2cc6",
    "5152A2DF-FAF3-4BA8-9CA9-E66B32671A53": "0c80ad39b2498545a5296f7a5ad9d649",
    "59818CD2-24D7-4D32-B133-24C2FE3801E5": "a09e70acc865b970b8083255a014ef67",
    "5EF64122-B513-46AE-BCF1-E62AAC285D2C": "ae67b2cee27628535abbce23bbcb0631",
    "61359772-D8D8-480D-B623-7C636EAD0C81": "bb2af5e1d6ebc0db33bf1ddd90bd385a",
    "61976C24-1C50-4355-9C49-AAE44A7D09F6": "78b25a6327971c310efbd3c23d208034",
    "797D145F-3858-4A7F-A7C2-A4EB721E133C": "f333986b647db19c4bd6c026f5845759",
    "7D9BB102-A612-4E2A-8E22-3159752F55D8": "32f02da6e83d0ec76d57b9f21bb70bf2",
    "81536B0A-8DBF-4D8A-AC24-9543E2E4C8E0": "d154dc0236289853b8a581dfff8e9f41",
    "96A358A0-FFF2-4239-B93E-C7425B901B47": "d9d2092e6e3cfce07ecb1e301602bde8",
    "99B204C0-DD5C-4BB7-83E8-A37281B8D769": "198dbd3ab863012879d422a92b2db989",
    "A5A30F76-581E-4757-97A2-957553A2C6AA": "7463336ade29140dd981981519bc3783",
    "A5CDF89D-02A2-4EC1-89F8-F534FDABDD96": "0bfc221dcffb2e52b970267b6aca9e40",
    "A7599A50-24AE-46A6-8EA6-2576F1011D81": "4d02cdc3f59e9ef10b10c572c1670fdc",
    "BEF6C611-50DA-4971-A040-87FB979F3FC1": "4b64ade89637c05893b63bccbaeed804",
    "C48CE857-A0DD-4DDB-BEA5-3A25449B2153": "b02d4f8e8df61148833f8715c182c145",
    "CCAF77F0-FABB-4F2F-9E24-D56AD0C5A82F": "9c57a64504b9e2da9c802d7f41130825",
    "CDA3BBF7-6631-45E8-85BA-EEB416B32A3C": "983d5f0635b672e8b6ffebe02f21ac56",
    "CF722AA9-2533-4E51-9FEB-9EAC84EE9AAC": "45d9aa18281e2a430c7c94a1a0eaedf2",
    "D7D20E2E-FC78-405D-B346-DBD3FD8FC92B": "c5370904c5811c618fae185fa513b479",
    "E65577C1-8D5D-4F70-AF23-B3ADB9D3DBA3": "d902cc45f85b0b97710e6beaf43b4414",
    "ECECC2AB-D32F-4F90-B74C-E12A1C69BBE2": "081f7cf25186badf83ca82aee2286a8b",
    "F50235E0-DD67-4F2A-B00B-1F31ADA998B9": "73c9f5912f285b9ef5a656b858d7d5eb",
    "FDAA70A1-42A3-4E3F-9AE3-3FDA412E03BF": "181a7867e79ba0cb6c9341dab8f8bee4",
}
SOURCE = Source(
    name="extrasensory",
    kind="series",
    datasets={
        "walking": "Walking",
        "running": "Running",
        "walking-cut": "Walking, single cut",
        "running-cut": "Running, single cut",
        "walking-pooled": "Walking, users pooled",
        "running-pooled": "Running, users pooled, single cut",
    },
    stand_in="37 of ExtraSensory's 60 users",
    folder="extrasensory-axes",
    files=tuple(
        File(f"{user}.features_labels.csv.gz", None, URL, in_zip=True, content=content)
        for user, content in CONTENTS.items()
    ),
    download_mb=225,
    full_set=("*.features_labels.csv.gz",),
)

AXES = ("x", "y", "z")
COLUMNS = {
    "timestamp": "timestamp",
    **{f"raw_acc:3d:mean_{axis}": axis for axis in AXES},
    "label:FIX_walking": "walking",
    "label:FIX_running": "running",
}
PROBE_THRESHOLD = 0.001


def read_user(path: Path) -> pd.DataFrame:
    """Read one row a minute. A label is 1, 0, or NaN where the user reported nothing."""
    try:
        table = pd.read_csv(path, usecols=list(COLUMNS), dtype=float, compression="gzip")
    except (ValueError, EOFError, OSError) as error:
        raise InputError(f"{path}: not an ExtraSensory file ({error})") from error
    table = table[list(COLUMNS)].rename(columns=COLUMNS).sort_values("timestamp", kind="stable")
    return table.assign(time=(table["timestamp"] - table["timestamp"].min()) / 60)


def content_digest(path: Path) -> str:
    """Hash the columns that are used, whatever the compression or the other columns."""
    values = read_user(path).drop(columns="time").fillna(-999).to_numpy("<f8")
    unsigned = values.round(6) + 0.0  # −0.0 has bytes of its own
    return hashlib.sha256(unsigned.tobytes()).hexdigest()[:32]


def listening_probe(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows at which the norm of the acceleration has changed since the row before."""
    readings = table.dropna(subset=list(AXES))
    norm = np.sqrt((readings[list(AXES)] ** 2).sum(axis=1))
    return readings[norm.diff().abs() > PROBE_THRESHOLD]


def _series(chosen: pd.DataFrame, ids: np.ndarray, users: dict[str, pd.DataFrame]) -> SeriesSet:
    heard = {user: listening_probe(users[user])[["time", *AXES]].to_numpy() for user in users}
    pieces = []
    for user, start in zip(chosen["user"], chosen["start"], strict=True):
        first, stop = np.searchsorted(heard[user][:, 0], [start, start + windows.WINDOW])
        pieces.append(heard[user][first:stop] - [start, 0, 0, 0])
    rows = np.concatenate(pieces)
    return SeriesSet.build(
        ids,
        np.repeat(np.arange(len(ids)), [len(AXES) * len(piece) for piece in pieces]),
        np.repeat(rows[:, 0].round(6), len(AXES)),
        np.tile(np.arange(len(AXES)), len(rows)),
        rows[:, 1:].ravel(),
        AXES,
        end=windows.WINDOW,
    )


def activity_dataset(
    name: str, activity: str, users: dict[str, pd.DataFrame], folds: bool = False
) -> Dataset:
    """Make one activity's data set, cut once in time into its three sides or else in `folds`."""
    side = "fold" if folds else "part"
    chosen, available = windows.select(users, activity, folds)
    prefix = chosen["user"] + "-"
    units = unit_table(
        prefix + chosen["start"].astype(int).astype(str),
        chosen["label"],
        prefix + chosen["group"],
        **{side: chosen["part"]},
        user=chosen["user"],
        start=chosen["start"],
    )
    sides = {str(name): rows for name, rows in units.groupby(side, sort=folds)}
    facts = {
        "time_unit": "minutes",
        "users": units["user"].unique().tolist(),
        "windows_available": available,
        "windows": {part: len(side) for part, side in sides.items()},
        "episodes": {p: s.loc[s["label"] == 1, "group"].nunique() for p, s in sides.items()},
    }
    series = _series(chosen, units["id"].to_numpy(object), users)
    return Dataset(name, ("other", activity), units, series, windows.WINDOW, facts=facts)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield Walking and Running, each in folds, cut once for one user, and pooled."""
    users = {path.name[:8]: read_user(path) for path in sorted(raw.glob(SOURCE.full_set[0]))}
    for activity in ("walking", "running"):
        minutes = pd.Series({user: table[activity].sum() for user, table in users.items()})
        ranked = minutes.sort_values(ascending=False, kind="stable").index
        top, everyone = {ranked[0]: users[ranked[0]]}, {user: users[user] for user in ranked}
        # The top runner has three episodes, too few for five folds.
        yield activity_dataset(activity, activity, top if activity == "walking" else everyone, True)
        yield activity_dataset(f"{activity}-cut", activity, top)
        yield activity_dataset(f"{activity}-pooled", activity, everyone)
