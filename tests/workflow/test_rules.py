"""What reruns a rule, which profile wins, and which commit a run records."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yte

from contime.data import catalog
from contime.data.pipeline import manifest
from contime.hashing import CodeIndex
from contime.study.workflow import machine, missing, retries, scaffold, steps
from contime.study.workflow.provenance import covered

OWN_RULE = '\nrule mine:\n    output: "mine.txt"\n    shell: "echo {} > {{output}}"\n'


def write_notes(path, word):
    rows = (f"{n},{word} number {n} of kind {n % 2},{n % 2}\n" for n in range(40))
    path.write_text("id,text,label\n" + "".join(rows))


def test_an_older_data_file_and_a_changed_command_both_run_again(new_study):
    study = new_study()
    snakefile, notes = study.read("Snakefile"), study.root / "notes.csv"
    study.configure("data", own={"ward": {"notes": "notes.csv"}})
    (study.root / "Snakefile").write_text(snakefile + OWN_RULE.format("one"))
    write_notes(notes, "first")
    study.run("data/private/ward", "mine")
    before = study.read("data/private/ward/manifest.json")

    (study.root / "Snakefile").write_text(snakefile + OWN_RULE.format("two"))
    write_notes(notes, "other")
    os.utime(notes, (0, 0))  # as `cp -p` of an old file would leave it
    study.run("data/private/ward", "mine")
    assert study.read("data/private/ward/manifest.json") != before
    assert study.read("mine.txt") == "two\n"


def default_profile():
    with (scaffold.template() / "workflow/profiles/default/config.yaml").open() as file:
        return yte.process_yaml(file, require_use_yte=True)


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_site_s_profile_wins_on_each_setting_that_it_has(tmp_path, monkeypatch, by_variable):
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)
    monkeypatch.setattr(sys, "argv", ["snakemake"])
    ours = default_profile()
    if by_variable:
        monkeypatch.setenv("SNAKEMAKE_PROFILE", str(tmp_path))
    else:
        sys.argv += ["--profile", str(tmp_path)]

    def left_to(site):
        (tmp_path / "config.yaml").write_text(site)
        return ours.keys() - default_profile().keys()

    site = "max-jobs-per-timespan: 1/1s\nkeep-going: false\nresources: {mem_mb: 5}"
    assert left_to(site) == {"max-jobs-per-timespan", "keep-going", "resources"}
    assert left_to("executor: slurm") == {"resources"}
    assert left_to("cores: 4") == set()


def test_the_study_folder_s_commit_is_recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    scaffold.init(tmp_path)
    version = machine.study_version.__wrapped__
    assert version() == (None, False)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in ["init"], ["add", "."], ["commit", "--message", "Start"]:
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert version() == (commit, False)
    (tmp_path / "methods/new.py").touch()
    assert version() == (commit, True)


def test_a_file_that_a_table_list_names_is_hashed_inside_its_folder(tmp_path):
    (part := tmp_path / "vitals/2026/part.csv").parent.mkdir(parents=True)
    (tmp_path / "tables.yaml").write_text("observations: [vitals]")
    data = {"own": {"ward": {"observations": str(tmp_path / "tables.yaml")}}}
    code, hashes = CodeIndex(), []
    for text in "one", "two", "one":
        part.write_text(text)
        hashes.append(manifest.local_origin(catalog.source("ward", data), data, code))
    assert hashes[0] == hashes[2] != hashes[1]


def with_checkpoint(checkpoint, folder):
    return SimpleNamespace(checkpoint=lambda _: checkpoint, weights=lambda _: folder / "bert.json")


def test_replaced_weights_change_the_file_that_jobs_depend_on(tmp_path, monkeypatch):
    for name in "load_tokenizer", "load_encoder":
        monkeypatch.setattr(f"contime.node.text.pretrained.{name}", lambda _: None)
    (folder := tmp_path / "weights").mkdir()
    written = []
    for text in "one", "two", "one":
        (folder / "model.safetensors").write_text(text)
        (out,) = steps.download(with_checkpoint(str(folder), tmp_path), "bert")
        written.append(out.read_text())
    assert written[0] == written[2] != written[1]


@pytest.mark.parametrize(("checkpoint", "revision"), [("lab/bert", "main"), ("lab/bert@v1", "v1")])
def test_missing_weights_are_looked_for_at_their_revision(
    tmp_path, monkeypatch, checkpoint, revision
):
    for name in "CONTIME_OFFLINE", "HF_HUB_OFFLINE":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(retries, "answers", lambda url: f"/lab/bert/resolve/{revision}/" in url)
    missing.record(tmp_path / "bert.json", "the hub could not be reached")
    assert retries.should_download(with_checkpoint(checkpoint, tmp_path), "bert")


def test_wall_time_leaves_out_pauses_and_counts_overlaps_once():
    assert covered([(0, 10), (5, 12), (6, 7), (20, 21)]) == 13
