"""The verdict of `make chaos`, on seeds whose figures are made up."""

import json
from types import SimpleNamespace

import pytest

from tests.faults import long_run


def run_with(monkeypatch, home, *dues):
    def run_all(seeds, _at_once):
        for seed, due in zip(seeds, dues, strict=True):
            groups = {name: {} for name in ("why not", "counts", "origins", "others", "faults", "missed")}
            (seed.folder / "figures.json").write_text(json.dumps(groups | {"due": due, "latest": 0}))
            seed.process = SimpleNamespace(returncode=0)

    home.mkdir()
    monkeypatch.setattr("sys.argv", ["long_run", "--seeds", *map(str, range(len(dues)))])
    monkeypatch.setattr(long_run, "tempfile", SimpleNamespace(mkdtemp=lambda prefix: home))
    monkeypatch.setattr(long_run.signal, "signal", lambda *_: None)
    monkeypatch.setattr(long_run, "check_needs", lambda _: None)
    monkeypatch.setattr(long_run, "run_all", run_all)
    long_run.main()


def test_it_passes_if_most_due_times_of_all_seeds_together_were_executed(monkeypatch, tmp_path, capsys):
    run_with(monkeypatch, tmp_path / "home", {"executed": 40, "missed": 60}, {"executed": 61, "skipped": 39})
    assert capsys.readouterr().out.endswith("All seven promises were kept.\n")
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("due", "share"),
    [({"executed": 50, "missed": 20, "skipped": 30}, "50 of 100"), ({"missed": 9}, "0 of 9"), ({}, "0 of 0")],
)
def test_it_fails_and_keeps_the_logs_if_they_were_not(monkeypatch, tmp_path, due, share):
    with pytest.raises(SystemExit, match=f"Not passed: only {share} due times were executed"):
        run_with(monkeypatch, tmp_path / "home", due)
    assert (tmp_path / "home/seed-0/figures.json").exists()
