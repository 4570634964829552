"""Each recorded crontab, read by our parser and really executed, prints what it printed under Debian's cron."""

import json
import re
from pathlib import Path

import pytest

from conductor.crontab.model import ReadSettings, SourceFile
from conductor.crontab.parser import parse
from jobqueue.execution.accounts import account_for
from tests.support.commands import Commands

CASES = [json.loads(line) for line in (Path(__file__).parent / "corpus/commands.jsonl").read_text().splitlines()]

# Cron ignores the whole file. The meaning is plain, so we load it with a notice.
WE_ACCEPT = {
    "env-empty-unquoted": ("[]\n", "a bare NAME= is an empty value"),
    "command-of-999-bytes": ("x" * 994 + "\n", "commands may be longer than cron's buffer"),
    "missing-final-newline": ("ran\n", "the last line needs no newline"),
    "crlf-blank-line": ("ran\n", "a line with only a CR is blank"),
}
WE_DIFFER = {
    "crlf-stays-in-command-but-not-in-setting": ("[x] y\n", "the CR of CRLF is dropped from commands too"),
}
# The corpus holds standard output alone, and we keep both streams.
SHELL_COMPLAINS = {"percent-in-quotes-still-cuts-the-command", "user-name-in-user-crontab-is-the-command"}


def read(case):
    return parse(SourceFile("case", "case", case["crontab"].encode()), ReadSettings(format=case["format"]))


def is_rejected(case):
    return case.get("error") and case["id"] not in WE_ACCEPT


@pytest.fixture(scope="module")
def commands():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DAEMON_ONLY", "LANG", "USER"):
            patch.setenv(name, "leaked")
        # Lend a home to an account that has none, such as nobody.
        patch.setenv("HOME", "/usr")
        with Commands(pass_env=[] if Path(account_for(None).home).is_dir() else ["HOME"]) as commands:
            yield commands


@pytest.mark.parametrize("case", [case for case in CASES if not is_rejected(case)], ids=lambda case: case["id"])
def test_command_prints_what_it_did_under_cron(case, commands):
    expected, reason = (WE_ACCEPT | WE_DIFFER).get(case["id"], (case["stdout"], "as under cron"))
    crontab = read(case)
    assert not crontab.has_errors
    (entry,) = crontab.entries

    outcome, output = commands.run(entry.definition)

    assert outcome.error is None
    if case["id"] in SHELL_COMPLAINS:
        output, complaints = re.subn(rb"(?m)^/bin/sh: .*\n", b"", output)
        assert complaints
    if entry.definition.user and outcome.ran_as != entry.definition.user:
        assert "the worker is not root" in outcome.notes[0]
        expected = expected.replace(entry.definition.user, outcome.ran_as)
    assert output.decode() == expected, reason


@pytest.mark.parametrize("case", list(filter(is_rejected, CASES)), ids=lambda case: case["id"])
def test_what_cron_rejects_is_an_error(case):
    assert [problem.line for problem in read(case).problems if problem.severity == "error"] == [1]


@pytest.mark.parametrize("name", WE_ACCEPT)
def test_what_only_we_accept_gets_a_notice(name):
    (case,) = (case for case in CASES if case["id"] == name)
    assert case["error"]
    assert "notice" in {problem.severity for problem in read(case).problems}
