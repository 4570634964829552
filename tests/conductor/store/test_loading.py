import threading
from itertools import count, pairwise

import pytest
from sqlalchemy import text as sql

from conductor.crontab.changes import only_add
from conductor.crontab.model import ReadSettings, Snapshot, SourceFile
from conductor.errors import DatabaseError
from conductor.scheduler import applying
from conductor.scheduler.loader import load
from conductor.store.crontabs import loading
from conductor.store.crontabs.sources import list_problems
from conductor.store.runs import actions
from conductor.store.transaction import chunks
from conductor.times import parse_time
from tests.support.callers import ANA
from tests.support.store import Bench


def live(bench):
    return sorted(job.name for job in bench.jobs() if job.retired_at is None)


def test_moving_retiming_and_naming_a_line_keep_its_id_and_pause(bench):
    bench.load("0 9 * * * work\n")
    job = actions.pause(bench.db, ANA, bench.job().id)
    for text in ("\n\n0 9 * * * work\n", "0 10 * * * work\n", "# conductor: name=w\n0 10 * * * work\n"):
        bench.load(text)
        assert (bench.job().id, bench.job().paused_by) == (job.id, "ana")
    assert bench.job().next_due_at == parse_time("2030-01-07T10:00:00Z")


def test_retiming_to_earlier_today_fires_nothing(bench):
    bench.load("0 9 * * * work\n")
    bench.load("0 7 * * * work\n")
    assert bench.tick("2030-01-07T23:00:00Z") == []


def test_an_edit_first_settles_what_was_due_under_the_old_line(bench):
    bench.load("# conductor: name=w\n* * * * * old\n")
    bench.clock.set("2030-01-07T08:01:00.010Z")
    bench.load("# conductor: name=w\n* * * * * new\n")
    assert bench.tick() == []
    assert bench.claim(*bench.runs()).definition.command == "old"


def test_a_removed_job_keeps_its_history_and_comes_back_without_catching_up(bench):
    bench.load("* * * * * work\n")
    claim = bench.claim(*bench.tick("2030-01-07T08:01:00Z"))
    bench.load("# nothing\n")
    assert bench.tick("2030-01-07T09:00:30Z") == []
    assert bench.finish(claim).state == "succeeded"
    bench.load("* * * * * work\n")
    assert (bench.job().id, bench.job().retired_at) == (claim.key.job_id, None)
    assert bench.tick() == []


def test_a_new_file_loads_its_good_lines_and_a_known_one_keeps_its_last_good_version(bench):
    bench.load({"a": "@daily one\n", "b": "@daily two\n"})
    bench.load({"a": "0 25 * * * one\n@daily extra\n", "b": "@daily three\n", "c": "61 * * * * bad\n@daily four\n"})
    assert live(bench) == ["four", "one", "three"]
    assert [(problem.file, problem.line) for problem in list_problems(bench.db)] == [("a", 1), ("c", 1)]
    bench.load({"a": "0 23 * * * one\n@daily extra\n"})
    assert live(bench) == ["extra", "one"]
    assert list_problems(bench.db) == []


def test_a_missing_path_retires_nothing(bench):
    bench.load({"a": "@daily one\n", "b": "@daily two\n"})
    bench.load({}, complete=False)
    bench.load({"b": "@daily three\n"}, complete=False)
    assert live(bench) == ["one", "three"]


def test_more_jobs_than_a_page_load_and_reload(bench):
    lines = [f"# conductor: name=job-{number % 3}-{number}\n@daily work\n" for number in range(2100)]
    bench.load("".join(lines))
    ids = [job.id for job in bench.jobs()]
    bench.load("\n" + "".join(lines))
    assert [(job.id, job.line) for job in bench.jobs()] == [(id_, 3 + 2 * index) for index, id_ in enumerate(ids)]


def test_content_that_was_seen_earlier_does_not_replace_newer(bench):
    def offer(text, stamp):
        snapshot = Snapshot((SourceFile("tab", "tab", text.encode()),), (), True)
        return load(bench.db, snapshot, ReadSettings(), loading.Version(text, stamp))

    assert offer("@daily new\n", 200)
    assert not offer("@daily old\n", 100)
    assert live(bench) == ["new"]
    assert offer("@daily old\n", 300)  # a deliberate rollback
    assert live(bench) == ["old"]


def numbered(word, lines):
    return "".join(f"@daily {word}-{number:02}\n" for number in range(lines))


@pytest.mark.parametrize("edited", ["@daily first\n@daily added\n", "@hourly first\n", "@daily other\n"])
def test_a_load_that_was_overtaken_writes_nothing_more(bench, monkeypatch, edited):
    bench.load("@daily first\n")
    before, apply_changes = bench.jobs(), loading.apply_changes

    def overtaken(*arguments):
        assert loading.begin_load(bench.db, loading.Version("newer", 2**62, "another"))
        return apply_changes(*arguments)

    monkeypatch.setattr(loading, "apply_changes", overtaken)
    with pytest.raises(loading.OvertakenError):
        bench.load(edited)
    assert bench.jobs() == before


def test_a_server_takes_two_pages_of_new_jobs_at_once(mariadb_url, monkeypatch):
    monkeypatch.setattr(applying, "_PAGE", 4)
    both, add_definitions = threading.Barrier(2, timeout=60), loading.add_definitions

    def meeting(*arguments):
        both.wait()
        add_definitions(*arguments)

    monkeypatch.setattr(loading, "add_definitions", meeting)
    with Bench(mariadb_url) as bench:
        bench.load(numbered("job", 16))
        assert live(bench) == [f"job-{number:02}" for number in range(16)]


@pytest.mark.parametrize("edited", ["@daily first\n@daily added\n", "@hourly first\n"])
def test_no_other_load_can_begin_until_a_page_has_committed(mariadb_url, monkeypatch, edited):
    apply_changes, free = loading.apply_changes, []

    def look(tx):
        return tx.execute(sql("SELECT 1 FROM controls WHERE name = 'crontabs' FOR UPDATE SKIP LOCKED")).all()

    def looking_before_the_commit(db, *arguments):
        def work(tx):
            retired = apply_changes(tx, *arguments)
            free.append(bool(db.run(look, write=False)))
            return retired

        return db.run(work, write=True)

    with Bench(mariadb_url) as bench:
        bench.load("@daily first\n")
        monkeypatch.setattr(loading, "apply_changes", looking_before_the_commit)
        bench.load(edited)
        assert free == [False]
        assert bench.db.run(look, write=False)


def test_only_new_jobs_go_side_by_side_and_only_after_those_that_went_are_retired(bench, monkeypatch):
    monkeypatch.setattr(applying, "_PAGE", 4)
    bench.load(numbered("old", 16))
    two_at_a_time, side_by_side = applying._two_at_a_time, []

    def watching(write, pages):
        side_by_side.append((live(bench), [only_add(page.changes) for page in pages]))
        two_at_a_time(write, pages)

    monkeypatch.setattr(applying, "_two_at_a_time", watching)
    bench.load(numbered("new", 16))
    assert side_by_side == ([([], [True] * 4)] if bench.db.dialect.is_remote else [])
    assert live(bench) == [f"new-{number:02}" for number in range(16)]


@pytest.mark.parametrize("failing", [1, 2, 3])
def test_a_page_that_fails_leaves_the_load_open_and_the_next_try_adds_each_job_once(bench, monkeypatch, failing):
    monkeypatch.setattr(applying, "_PAGE", 4)
    apply_changes, calls = loading.apply_changes, count(1)

    def failing_once(*arguments):
        if next(calls) == failing:
            raise DatabaseError("gone for a moment")
        return apply_changes(*arguments)

    monkeypatch.setattr(loading, "apply_changes", failing_once)
    with pytest.raises(DatabaseError, match="gone for a moment"):
        bench.load(numbered("job", 40))
    assert loading.stored_version(bench.db).loader
    assert bench.load(numbered("job", 40))
    assert live(bench) == [f"job-{number:02}" for number in range(40)]


def test_a_large_loads_ids_are_neighbours_within_a_page_and_do_not_follow_the_files_order(sqlite_url, monkeypatch):
    monkeypatch.setattr(applying, "_PAGE", 4)
    with Bench(sqlite_url) as bench:
        bench.load("".join(f"@daily job-{number}\n" for number in range(123)))
        ids = [job.id for job in bench.jobs()]
    assert len(ids) == 123
    ranks = [[sorted(ids).index(each) for each in page] for page in chunks(ids, 4)]
    assert sum(max(page) - min(page) >= len(page) for page in ranks) <= 1  # one may go round the end
    assert any(page != sorted(page) for page in ranks)
    assert sum(min(one) > min(following) for one, following in pairwise(ranks)) > 1


def test_names_are_told_apart_by_case_and_accents(bench):
    names = ["a", "A", "á", "日本"]
    bench.load("".join(f"# conductor: name={name}\n@daily work\n" for name in names))
    assert sorted(job.name for job in loading.stored_jobs(bench.db)) == sorted(names)
