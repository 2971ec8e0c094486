"""Writes the tutorial's files. Every patient and note in them is simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
# usual value, spread between patients, noise, change in a deterioration, decimals
VITALS = {
    "heart_rate": (80, 7, 4, 28, 0),
    "systolic": (122, 8, 5, -24, 0),
    "temperature": (36.8, 0.25, 0.2, 1.3, 1),
}
COMPLAINTS = {
    "admit": ["chest pain", "shortness of breath", "new confusion", "fainting", "vomiting blood"],
    "home": ["a sprained ankle", "a sore throat", "an itchy rash", "a small cut", "earache"],
}
FINDINGS = {
    "admit": ["Pale and sweating.", "Oxygen is low.", "Drowsy.", "Came by ambulance."],
    "home": ["Walks unaided.", "Comfortable at rest.", "Alert.", "Eating and drinking."],
}
ASIDES = ["Lives with family.", "No known allergies.", "Takes no regular drugs.", "Seen at triage."]


def stays(random: np.random.Generator, ids: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """24-hour stays. A quarter deteriorate over three hours, from a time in the first eight."""
    rows, labels = [], []
    for patient in ids:
        worsens, onset = random.random() < 0.25, random.uniform(0, 8)
        labels.append((patient, "deteriorates" if worsens else "stable"))
        offsets = dict(zip(VITALS, random.normal(size=len(VITALS)), strict=True))
        for time in np.unique([0, 24, *random.uniform(0, 24, random.integers(8, 16)).round(1)]):
            severity = worsens * np.clip((time - onset) / 3, 0, 1)
            for name, (usual, spread, noise, change, decimals) in VITALS.items():
                if random.random() < 0.7:
                    value = random.normal(usual + spread * offsets[name] + change * severity, noise)
                    rows.append((patient, time, name, f"{value:.{decimals}f}"))
    columns = ["id", "time", "variable", "value"]
    return pd.DataFrame(rows, columns=columns), pd.DataFrame(labels, columns=["id", "label"])


def ward(random: np.random.Generator, ids: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Stays of up to four days, as wide rows. Some end in an event, after ten hours of decline.

    Every patient also has a milder episode that passes, which is what makes false alarms.
    """
    rows, events = [], []
    for patient in ids:
        discharge, event = random.uniform(18, 96), round(4 + random.exponential(130), 1)
        events.append((patient, event if event < discharge else None))
        offsets, episode = random.normal(size=len(VITALS)), random.uniform(0, 96)
        times = np.append(0, random.uniform(1, 3.5, 96).cumsum().round(1))
        for time in times[times < min(discharge, event)]:
            severity = max(0, 1 - (event - time) / 10, 0.6 - abs(episode - time) / 10)
            cells = [
                f"{random.normal(usual + spread * offset + change * severity, noise):.{decimals}f}"
                for (usual, spread, noise, change, decimals), offset in zip(
                    VITALS.values(), offsets, strict=True
                )
            ]
            rows.append((patient, time, *cells[:2], cells[2] if random.random() < 0.6 else None))
    columns = ["id", "time", *VITALS]
    return pd.DataFrame(rows, columns=columns), pd.DataFrame(events, columns=["id", "event_at"])


def notes(random: np.random.Generator, ids: list[str]) -> pd.DataFrame:
    """Triage notes in which one phrase in six points the wrong way."""
    rows = []
    for note in ids:
        label, other = ("admit", "home") if random.random() < 0.35 else ("home", "admit")
        sides = [label if random.random() < 5 / 6 else other for _ in range(3)]
        findings = dict.fromkeys(str(random.choice(FINDINGS[side])) for side in sides[1:])
        opening = f"Aged {random.integers(18, 95)}, with {random.choice(COMPLAINTS[sides[0]])}."
        rows.append((note, " ".join([opening, *findings, random.choice(ASIDES)]), label))
    return pd.DataFrame(rows, columns=["id", "text", "label"])


def write_lines(name: str, table: pd.DataFrame) -> None:
    """Write a table as a stream's input, in order of time."""
    rows = table.sort_values("time", kind="stable").to_dict("records")
    filled = [{key: cell for key, cell in row.items() if pd.notna(cell)} for row in rows]
    (HERE / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in filled))


def main() -> None:
    random = np.random.default_rng(0)
    vitals, outcomes = stays(random, [f"{number:03}" for number in range(1, 501)])
    new_vitals, _ = stays(random, [f"{number:03}" for number in range(501, 513)])
    tables = {
        "vitals": vitals,
        "outcomes": outcomes,
        "new-vitals": new_vitals,
        "notes": notes(random, [f"n{number}" for number in range(1, 601)]),
        "new-notes": notes(random, [f"n{number}" for number in range(601, 609)])[["id", "text"]],
    }
    later, results = stays(random, [f"{number:03}" for number in range(601, 841)])
    tables["later-vitals"] = later
    tables["later-outcomes"] = results.assign(ward=random.choice(["A", "B"], len(results)))
    tables["ward"], tables["ward-events"] = ward(random, [f"w{n}" for n in range(1, 401)])
    tables["later-ward"], events = ward(random, [f"w{n}" for n in range(401, 601)])
    tables["later-ward-events"] = events.assign(ward=random.choice(["A", "B"], len(events)))
    for name, table in tables.items():
        table.to_csv(HERE / f"{name}.csv", index=False, lineterminator="\n")
    write_lines("live", new_vitals.astype({"value": float}))
    watched = tables["later-ward"][tables["later-ward"]["id"].isin(events["id"][:6])]
    write_lines("ward-live", watched.astype(dict.fromkeys(VITALS, float)))


if __name__ == "__main__":
    main()
