"""ExtraSensory: whether a person walks or runs within 100 minutes, from a listening probe."""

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

SOURCE = Source(
    name="extrasensory",
    kind="series",
    datasets={
        "walking": "Walking",
        "running": "Running",
        "walking-pooled": "Walking, users pooled",
        "running-pooled": "Running, users pooled",
    },
    stand_in="10 of ExtraSensory's 60 users",
    folder="extrasensory",
    files=tuple(
        File(
            f"{user}.features_labels.csv.gz",
            sha256,
            "http://extrasensory.ucsd.edu/data/primary_data_files/"
            "ExtraSensory.per_uuid_features_labels.zip",
            in_zip=True,
            content=content,
        )
        for user, sha256, content in [
            (
                "0BFC35E2-4817-4865-BFA7-764742302A2D",
                "13c5e180b2896ea83ae0c0defa5ba7cee31976565031c32d90f0d86772e10bc7",
                "d15ef38d087b4432a2e4225b9d561e7b3025ce5bdfe993a2b3dc87823be9212c",
            ),
            (
                "1538C99F-BA1E-4EFB-A949-6C7C47701B20",
                "23317f232ad74be4aed94fff81e7531c0b27afa5862b567bca6c54c5997cdc6f",
                "57bd873e93b071ead16954f0016e51f861c16bb3af3bb06da6528a0853718379",
            ),
            (
                "33A85C34-CFE4-4732-9E73-0A7AC861B27A",
                "71f3321a59966b91d987df71493c00744882bfdf7ba59a274888f590d8949838",
                "31d82f2fd74523bb03c000d0d466a39353d3f92e3f96a843fa75d48346cbafe1",
            ),
            (
                "481F4DD2-7689-43B9-A2AA-C8772227162B",
                "91ae1d8109883a09357a626a91652769cadd75543aa3481210e7fdbfdab9927e",
                "a140c3f623636d00c615e11b9f4555e6a5ebfdc242593ec97f795d02b85fdb2e",
            ),
            (
                "797D145F-3858-4A7F-A7C2-A4EB721E133C",
                "44651db76370b7986ea2cd9ec53b3e1d0f68ab3fe4e30bf4c7dd752dfcf66676",
                "f333986b647db19c4bd6c026f58457595c58f618a2bfccf3917a5f1988a743ff",
            ),
            (
                "99B204C0-DD5C-4BB7-83E8-A37281B8D769",
                "f211ec995ee34c78e6b5c98dad74fbec616e1ad3693233a3510a11169ded119c",
                "198dbd3ab863012879d422a92b2db989efb0d5c0ab54c48be6503522d2aba99d",
            ),
            (
                "A5CDF89D-02A2-4EC1-89F8-F534FDABDD96",
                "78fff8ad3099c9265ed12222f44ca41d3e247c4c084201962f67b458a532b7a4",
                "0bfc221dcffb2e52b970267b6aca9e40e93c3e1fe05e43e82b3dcf022d8bede9",
            ),
            (
                "A7599A50-24AE-46A6-8EA6-2576F1011D81",
                "2be6248393ae59f0c55d69484ccd57136f8ed622468009782cbf67010e4b2993",
                "4d02cdc3f59e9ef10b10c572c1670fdce88cf52621fee0b4b1692e0d8b3e262c",
            ),
            (
                "C48CE857-A0DD-4DDB-BEA5-3A25449B2153",
                "0f724f39a68adb032b69af2f3b6bf549ee95fd27f8c39f1fc2653ae8eda338c7",
                "b02d4f8e8df61148833f8715c182c145a5154a474c6a5b6ac7277b8ceca4b31c",
            ),
            (
                "D7D20E2E-FC78-405D-B346-DBD3FD8FC92B",
                "f5ba4bc6189ec86643d9f41b29f5bfbce0ac5d0d83c4941d0717923fb5bac117",
                "c5370904c5811c618fae185fa513b4794223488a39aa0990120f5e70b2f443ec",
            ),
        ]
    ),
    download_mb=225,
    code=("windows",),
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
    """One row a minute, by time. A label is 1, 0, or NaN where the user reported nothing."""
    try:
        table = pd.read_csv(path, usecols=list(COLUMNS), dtype=float, compression="gzip")
    except (ValueError, EOFError, OSError) as error:
        raise InputError(f"{path}: not an ExtraSensory file ({error})") from error
    table = table[list(COLUMNS)].rename(columns=COLUMNS).sort_values("timestamp", kind="stable")
    return table.assign(time=(table["timestamp"] - table["timestamp"].min()) / 60)


def content_digest(path: Path) -> str:
    """A hash of the columns that are used, whatever the compression or the other columns."""
    values = read_user(path).drop(columns="time").fillna(-999).to_numpy("<f8")
    return hashlib.sha256((values.round(6) + 0.0).tobytes()).hexdigest()  # + 0.0 unsigns a zero


def listening_probe(table: pd.DataFrame) -> pd.DataFrame:
    """The rows at which the norm of the acceleration has changed since the reading before."""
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


def activity_dataset(name: str, activity: str, users: dict[str, pd.DataFrame]) -> Dataset:
    timelines = {u: (t["time"].to_numpy(), t[activity].to_numpy()) for u, t in users.items()}
    try:
        chosen, available = windows.select(timelines)
    except ValueError as error:
        raise InputError(f"{name}, users {', '.join(users)}: {error}") from error
    prefix = chosen["user"] + "-"
    units = unit_table(
        prefix + chosen["start"].astype(int).astype(str),
        chosen["label"],
        prefix + chosen["group"],
        part=chosen["part"],
        user=chosen["user"],
        start=chosen["start"],
    )
    sides = {part: units[units["part"] == part] for part in windows.SHARES}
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
    users = {path.name[:8]: read_user(path) for path in sorted(raw.glob(SOURCE.full_set[0]))}
    for activity in ("walking", "running"):
        minutes = pd.Series({user: table[activity].sum() for user, table in users.items()})
        ranked = minutes.sort_values(ascending=False, kind="stable").index
        yield activity_dataset(activity, activity, {ranked[0]: users[ranked[0]]})
        yield activity_dataset(f"{activity}-pooled", activity, {u: users[u] for u in ranked})
