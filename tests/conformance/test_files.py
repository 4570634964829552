"""Whole files against what Debian's cron loaded from them."""

import json
from pathlib import Path

import pytest

from conductor.crontab.model import ReadSettings, SourceFile
from conductor.crontab.parser import parse

CORPUS = Path(__file__).parent / "corpus"
CASES = {case["id"]: case for case in map(json.loads, (CORPUS / "files.jsonl").read_text().splitlines())}

# For each file: the lines that cron rejects and we accept with a notice, the jobs that differ, and the reason.
DIFFERENCES = {
    "bom-before-comment": ([1], [], "a byte order mark is dropped"),
    "crlf-with-blank-line": (
        [3],
        [(4, "0 6 * * *", None, "/srv/export.sh"), (5, "30 6 * * *", None, "/srv/upload.sh > /dev/null")],
        "the CR of CRLF is dropped",
    ),
    "missing-final-newline": ([2], [(2, "0 2 * * *", "root", "/usr/local/bin/second")], "the last line counts"),
    "hand-edited-with-mistakes": (
        [1, 9],
        [(9, "0 4 * * sunday", None, "/usr/local/bin/full-name")],
        "a bare NAME= and a full day name are plain in meaning",
    ),
}


def read(case, dialect="default"):
    source = SourceFile("tab", "tab", (CORPUS / case["file"]).read_bytes())
    return parse(source, ReadSettings(format=case["format"], defaults=(("dialect", dialect),)))


def lines_with(severity, crontab):
    return [problem.line for problem in crontab.problems if problem.severity == severity]


@pytest.mark.parametrize("name", CASES)
def test_jobs_and_errors_are_crons(name):
    case = CASES[name]
    forgiven, other_jobs, _reason = DIFFERENCES.get(name, ([], [], ""))
    jobs = {job["line"]: (job["line"], job["schedule"], job["user"], job["command"]) for job in case["jobs"]}
    jobs |= {job[0]: job for job in other_jobs}

    crontab = read(case)

    found = [(e.line, e.schedule, e.definition.user, e.definition.command) for e in crontab.entries]
    assert found == sorted(jobs.values())
    assert lines_with("error", crontab) == [line for line in case["errors"] if line not in forgiven]
    assert set(forgiven) <= set(lines_with("notice", crontab))
    assert len({entry.name for entry in crontab.entries}) == len(found)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "debian_errors" in case])
def test_the_debian_dialect_has_none_of_cronies_forms(name):
    crontab = read(CASES[name], "debian")
    assert lines_with("error", crontab) == CASES[name]["debian_errors"]
    assert {(entry.timezone, entry.definition.options.jitter) for entry in crontab.entries} == {("UTC", 0)}


def test_a_byte_order_mark_is_not_part_of_a_variables_name():
    (entry,) = read(CASES["bom-before-setting"]).entries
    assert entry.definition.environment == (("SHELL", "/bin/bash"),)
