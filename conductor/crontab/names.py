"""Readable names for jobs that have no `name=`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from conductor.crontab.accounts import words
from conductor.crontab.command import input_starts_at, is_cut_short
from conductor.crontab.text import MASK, mask_passwords, printable

_LOOKED_AT = 2000  # characters of a command
_LONGEST_WORD = 48
_LONGEST_LABEL = 120
_LONGEST_SCHEDULE = 60

_SUBSTITUTION = r"\$\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|`[^`]*+`"
_WORD = rf"""(?:[^\s'"\\;&|()<>$`]++|'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|{_SUBSTITUTION}|\$)++"""
_TOKEN = re.compile(rf"\s*+(?:(?!#|[0-9][<>])({_WORD})|([0-9&]?[<>]++&?|[;&|()]++)|#.*|.|\Z)")
_QUOTING = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:.-]*")
_INTERPRETER = re.compile(
    r"(?:python|pypy|php|perl|ruby|lua)[0-9.]*|php-cli|node|nodejs|java|Rscript|(?:ba|da|z|k|a)?sh"
)

_KEYWORDS = words("then else do { } ! fi done")
# Commands that prepare or guard the real one. One names a job only if the line has nothing better.
_PRELUDES = words(
    "cd pushd test [ [[ if elif while until for sleep export set unset source . umask ulimit true false : exit "
    "which type hash pgrep pidof mountpoint mkdir date echo printf"
)
# Programs that run another: their flags that take a value, and how many operands come before the command.
_WRAPPERS: dict[str, tuple[frozenset[str], int]] = {
    **dict.fromkeys(
        words("exec command nohup setsid time cronic chronic run-one solo nocache stdbuf busybox npx"), (words(""), 0)
    ),
    "env": (words("-u -C"), 0),
    "nice": (words("-n"), 0),
    "ionice": (words("-c -n"), 0),
    "sudo": (words("-u -g"), 0),
    "systemd-cat": (words("-t -p"), 0),
    "timeout": (words("-k -s"), 1),
    "flock": (words("-w -E --wait --timeout"), 1),
    **dict.fromkeys(words("chrt taskset setlock gosu su-exec envdir"), (words(""), 1)),
}
_RUNNERS = {"bundle": "exec", "uv": "run", "poetry": "run", "pipenv": "run", "pdm": "run", "rbenv": "exec"}
# Programs that take `-c SCRIPT`, and how many operands may come before it.
_SHELLS = {**dict.fromkeys(words("sh bash dash zsh ksh ash"), 0), "su": 1, "runuser": 1, "flock": 1}
_SHELL_FLAGS = words("-o -s -w -E --wait --timeout")  # those that take a value
_SCRIPT_FLAG = re.compile(r"-[a-z]*c|--command")
_INTERPRETER_FLAGS = words("-d -c -W -X -I -cp -classpath -o")
_NAMED_BY_TARGET = words("run-parts curl wget")


def _unquote(word: str) -> str:
    return _QUOTING.sub(lambda match: match[1] or match[2] or match[3] or "", word)


def _simple_commands(text: str) -> Iterator[list[str]]:
    """The words of each command, without redirections. One that only filters another's output is left out."""
    quoted = "'" in text or '"' in text or "\\" in text
    command: list[str] = []
    is_filter = redirected = False
    for word, operator in _TOKEN.findall(text):
        if word:
            if not redirected:
                command.append(_unquote(word) if quoted else word)
            redirected = False
        elif "<" in operator or ">" in operator:
            redirected = True
        else:
            if not is_filter:
                yield command
            is_filter = operator == "|" and command[:1] not in (["echo"], ["printf"], ["yes"])
            command = []
    if not is_filter:
        yield command


def _past_flags(command: list[str], valued: frozenset[str]) -> list[str]:
    index = 1
    while index < len(command) and command[index].startswith("-"):
        index += 2 if command[index] in valued else 1
    return command[index:]


def _unwrap(command: list[str], depth: int) -> list[str]:
    """The program that does the work, and its arguments."""
    for _ in range(50):
        if not command:
            break
        first, program = command[0], command[0].rpartition("/")[2]
        if first in _PRELUDES:
            break
        if first in _KEYWORDS or ("=" in first and _ASSIGNMENT.match(first)):
            command = command[1:]
        elif program in _SHELLS and (script := _inline_script(program, command)) is not None:
            return _main_command(script, depth + 1) if depth < 3 else [program]
        elif program == "command" and "-v" in command:
            return ["which"]
        elif program in _WRAPPERS:
            valued, operands = _WRAPPERS[program]
            if not (rest := _past_flags(command, valued)[operands:]):
                break
            command = rest
        elif program in _RUNNERS and command[1:2] == [_RUNNERS[program]]:
            command = _past_flags(command[1:], frozenset())
        elif _INTERPRETER.fullmatch(program):
            rest = _past_flags(command, _INTERPRETER_FLAGS)
            if not rest or " " in rest[0] or "(" in rest[0]:  # code on the command line
                return ["sleep" if rest and rest[0].startswith("sleep") else program]
            command = rest
        elif first[:1] == "$" and "/" not in first and len(command) > 1 and "/" in command[1]:
            command = command[1:]  # `$PHP script`: a variable that holds an interpreter
        else:
            break
    return command


def _inline_script(program: str, command: list[str]) -> str | None:
    """The SCRIPT of `sh -c SCRIPT`, `su USER -c SCRIPT` or `flock FILE -c SCRIPT`."""
    operands = 0
    for flag, word, following in zip(command, command[1:], command[2:], strict=False):
        if _SCRIPT_FLAG.fullmatch(word):
            return following
        if not word.startswith("-") and flag not in _SHELL_FLAGS and (operands := operands + 1) > _SHELLS[program]:
            break
    return None


def _main_command(text: str, depth: int = 0) -> list[str]:
    fallback: list[str] = []
    for simple in _simple_commands(text):
        if (command := _unwrap(simple, depth)) and command[0]:
            if command[0].rpartition("/")[2] not in _PRELUDES:
                return command
            if not fallback or fallback[0] not in ("echo", "printf", "date"):
                fallback = command
    return fallback


def _short(word: str) -> str:
    """What a path or an address is known by."""
    if "://" in word:
        return word.partition("://")[2].partition("?")[0].rpartition("@")[2].rstrip("/")[-_LONGEST_WORD:]
    return (word.rstrip("/").rpartition("/")[2] or word)[:_LONGEST_WORD].strip()


@lru_cache(maxsize=1024)
def _shown(argument: str) -> str:
    """Empty for what may not be in a name: a password, a variable's value, a command's output."""
    short = _short(argument)
    return "" if MASK in short or "`" in argument or "$(" in argument or _ASSIGNMENT.match(argument) else short


def _arguments(arguments: Iterable[str]) -> list[str]:
    return list(filter(None, map(_shown, arguments)))


def _label(command: list[str]) -> list[str]:
    """The program and its subcommand."""
    if not command:
        return ["job"]
    label = [_short(command[0]) or "job"]
    if label[0] in _NAMED_BY_TARGET:
        targets = [word for word in command[1:] if "://" in word or label[0] == "run-parts"]
        return label + _arguments(word for word in targets if not word.startswith("-"))[:1]
    for word in command[1:3]:
        if len(word) > _LONGEST_WORD or not _SUBCOMMAND.fullmatch(word):
            break
        label.append(word)
    return label


def _distinguish(label: list[str], commands: list[list[str]]) -> list[str]:
    """Names for commands with one label, each with the first arguments that not all the others have."""
    arguments = [_arguments(command[1:]) for command in commands]
    shared = set(label).union(set(arguments[0]).intersection(*arguments[1:]))
    extras = [[word for word in own if word not in shared] for own in arguments]
    names = [""] * len(commands)
    for length in (1, 2, 4):
        counts = Counter(tuple(extra[:length]) for extra in extras)
        for index, extra in enumerate(extras):
            # A flag says little without its value.
            enough = counts[tuple(extra[:length])] == 1 and not (extra[length:] and len(extra[length - 1]) == 2)
            if not names[index] and (enough or length == 4):
                names[index] = " ".join(label + extra[:length])
        if all(names):
            break
    return names


def _script(command: str, percent_is_literal: bool) -> str:
    if "%" in command and not percent_is_literal and not is_cut_short(command):
        command = command[: input_starts_at(command)]
    return mask_passwords(command[:_LOOKED_AT])


def derive_names(jobs: Sequence[tuple[str, str, bool]], taken: Iterable[str] = ()) -> list[str]:
    """Distinct names for the jobs of a file, each given as command, schedule and whether `%` is literal.

    Namesakes gain the arguments in which they differ, then their schedule, then a number.
    """
    commands = [_main_command(_script(command, literal)) for command, _, literal in jobs]
    groups = defaultdict(list)
    for index, command in enumerate(commands):
        groups[tuple(_label(command))].append(index)
    names = [""] * len(jobs)
    for label, members in groups.items():
        found = _distinguish(list(label), [commands[i] for i in members]) if len(members) > 1 else [" ".join(label)]
        for index, name in zip(members, found, strict=True):
            names[index] = printable(name)[:_LONGEST_LABEL].strip()
    used = set(taken)
    counts, counts_by_schedule = Counter(names), Counter(zip(names, (job[1] for job in jobs), strict=True))
    numbers: Counter[str] = Counter()
    for index, (_, schedule, _) in enumerate(jobs):
        base = names[index]
        if schedule and (base in used or counts[base] > 1) and counts_by_schedule[base, schedule] < counts[base]:
            base = f"{base} ({printable(schedule)[:_LONGEST_SCHEDULE]})"
        name = base
        while name in used:
            numbers[base] += 1
            name = f"{base} #{numbers[base] + 1}"
        used.add(name)
        names[index] = name
    return names
