"""Crontabs that are caught half written, are renamed, or differ between two processes."""

import os

import pytest

from conductor.crontab.model import ReadSettings
from conductor.scheduler.loader import Loader
from conductor.store.crontabs.sources import list_problems
from conductor.store.runs import actions
from conductor.times import SECOND
from tests.support.callers import ANA
from tests.support.waiting import free_port, wait_for

WHOLE = "# conductor: name=clean overlap=allow\n@every 1s clean /srv/app/cache/old\n@every 1s other\n"


class Watcher:
    """A scheduler's loader on real files, with ticks in between its looks."""

    def __init__(self, bench, parent, name="crontabs", leads=True, **files):
        self.bench, self.folder = bench, parent / name
        self.folder.mkdir(exist_ok=True)
        for file, text in files.items():
            (self.folder / file).write_text(text)
        self.loader = Loader(bench.db, [str(self.folder)], ReadSettings(has_boot=False), lambda: leads)
        self.watch(1)

    def watch(self, seconds, before_each_look=lambda: None):
        for _ in range(seconds * 4):
            before_each_look()
            self.bench.clock.advance(SECOND // 4)
            self.loader.step()
            self.bench.tick()


def current(bench):
    return [job.name for job in bench.jobs() if job.retired_at is None]


@pytest.mark.parametrize("written", ["", WHOLE.split("/cache")[0], WHOLE.split("@every 1s other")[0], WHOLE[:-3]])
def test_a_generator_that_stalls_runs_nothing_else_and_loses_no_due_time(bench, tmp_path, written):
    watcher = Watcher(bench, tmp_path, tab=WHOLE)
    jobs = bench.jobs()
    for text, seconds in ((written, 5), (WHOLE, 10)) * 2:
        (watcher.folder / "tab").write_text(text)
        watcher.watch(seconds)

    assert [job.id for job in bench.jobs()] == [job.id for job in jobs]
    assert [len(bench.runs(job)) for job in jobs] == [31, 31]
    assert {bench.claim(run).definition.command for run in bench.runs(jobs[0])} == {"clean /srv/app/cache/old"}


def test_a_generator_that_is_slow_but_moving_is_waited_for(bench, tmp_path):
    lines = [f"@daily job-{n}\n" for n in range(5)]
    watcher = Watcher(bench, tmp_path, tab="".join(lines))
    for count in range(len(lines)):
        (watcher.folder / "tab").write_text("".join(lines[:count]))
        watcher.watch(5)
        assert len(current(bench)) == 5


def test_what_was_read_does_not_stand_while_its_file_changes_at_every_look(bench, tmp_path):
    watcher = Watcher(bench, tmp_path, tab=WHOLE)
    [definition, _] = [job.definition_id for job in bench.jobs()]
    start, rest = WHOLE.split("/cache")
    with (watcher.folder / "tab").open("w") as file:
        print(start, end="", file=file, flush=True)
        watcher.watch(1)
        file.write(f"/cache{rest.splitlines()[0]}\n")
        watcher.watch(10, lambda: print("# more", file=file, flush=True))
    assert (bench.job("clean").definition_id, current(bench)) == (definition, ["clean", "other"])


@pytest.mark.parametrize("before", [{"busy": "@daily old\n"}, {}], ids=["edited", "new"])
def test_a_file_that_keeps_ending_in_mid_line_holds_up_the_others_for_a_minute(bench, tmp_path, before):
    watcher = Watcher(bench, tmp_path, tab="@daily one\n", **before)
    old = current(bench)[:-1]

    def rewrite():
        (watcher.folder / "busy").write_text(f"@daily new {bench.clock.now()}")

    (watcher.folder / "tab").write_text("@daily one\n@daily two\n")
    watcher.watch(61, rewrite)
    (watcher.folder / "tab").write_text("")  # a writer that is caught just as the minute ends
    watcher.watch(5, rewrite)
    assert current(bench) == [*old, "one"]
    (watcher.folder / "tab").write_text("@daily one\n@daily two\n")
    watcher.watch(1, rewrite)
    assert current(bench) == [*old, "one", "two"]
    assert "keeps changing" in list_problems(bench.db)[0].message

    watcher.watch(9)
    assert current(bench) == ["new", "one", "two"]
    assert "error" not in [problem.severity for problem in list_problems(bench.db)]


def test_a_removal_that_stands_is_loaded_and_an_addition_does_not_wait(bench, tmp_path):
    watcher = Watcher(bench, tmp_path, tab="@daily one\n", busy="")
    (watcher.folder / "tab").write_text("@daily one\n@daily two\n")
    watcher.watch(1)
    assert current(bench) == ["one", "two"]
    (watcher.folder / "tab").write_text("@daily three")
    for second in range(9):
        (watcher.folder / "busy").write_text(f"# {second}\n")
        watcher.watch(1)
    assert current(bench) == ["three"]


@pytest.mark.parametrize(("age", "expected"), [(0, []), (60, ["clean"])])
def test_a_scheduler_that_starts_goes_by_the_age_of_the_file(bench, tmp_path, age, expected):
    (tmp_path / "crontabs").mkdir()
    (file := tmp_path / "crontabs/tab").write_text("@daily clean /srv/app")
    os.utime(file, (file.stat().st_mtime - age,) * 2)
    Watcher(bench, tmp_path)
    assert current(bench) == expected


@pytest.mark.parametrize("gap", [0, 3])
def test_a_renamed_file_keeps_its_jobs_with_their_runs_and_pauses(bench, tmp_path, gap):
    watcher = Watcher(bench, tmp_path, old="@every 1s long\n@every 1s paused\n", other="@daily other\n")
    long, paused, _ = bench.jobs()
    assert bench.claim(bench.runs(long)[0])
    actions.pause(bench.db, ANA, paused.id)
    (watcher.folder / "old").rename(tmp_path / "aside")
    watcher.watch(gap)
    (tmp_path / "aside").rename(watcher.folder / "new")
    watcher.watch(2)

    assert [(job.id, job.file) for job in bench.jobs()[:-1]] == [(long.id, "new"), (paused.id, "new")]
    assert {run.cause for run in bench.runs(long)[1:]} == {"overlap"}
    assert bench.runs(paused)[-1].cause == "paused"


def test_files_with_the_same_lines_keep_their_own_jobs_when_their_folder_is_renamed(bench):
    bench.load({"old/a": "\n@daily work\n", "old/b": "@daily work\n"})
    ids = [job.id for job in bench.jobs()]
    bench.load({"new/b": "@daily work\n", "new/a": "\n@daily work\n"})
    assert [job.id for job in bench.jobs()] == ids


def test_a_copy_is_a_new_job_even_if_the_original_file_has_errors(bench):
    bench.load({"a": "@daily work\n"})
    bench.load({"a": "@daily work\nnonsense\n", "b": "@daily work\n"})
    assert [job.file for job in bench.jobs()] == ["a", "b"]


def test_a_standby_with_other_files_says_so(bench, tmp_path):
    leader = Watcher(bench, tmp_path, "here", tab="@daily one\n")
    standby = Watcher(bench, tmp_path, "there", leads=False, tab="@daily two\n")
    standby.watch(20), leader.watch(20)
    assert (leader.loader.drift.warning, "other crontabs" in standby.loader.drift.warning) == (None, True)
    (standby.folder / "tab").write_text("@daily one\n")
    standby.watch(3)
    assert standby.loader.drift.warning is None


def test_a_second_up_with_other_files_is_refused_until_the_first_has_gone(conductor):
    for name in ("first", "second"):
        conductor.write(name, f"HOME={conductor.cwd}\n@every 1s touch {name}-ran\n")
    conductor.write("pay", "# no jobs yet\n")
    first = conductor.start("up", "first", "--team-path", "billing=./pay", "--listen", f"127.0.0.1:{free_port()}")
    first.wait_for_log("is up")
    second = "up", "second", "--listen", f"127.0.0.1:{free_port()}"

    refusal = " ".join(conductor.run(*second, expect=1).stderr.split())
    assert f"already runs {conductor.cwd / 'first'}, billing={conductor.cwd / 'pay'} on" in refusal

    first.kill()
    conductor.start(*second)
    wait_for((conductor.cwd / "second-ran").exists, 60, "the second's job")
