import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python, 3.11.2, matches `(?:...)*+` wrongly. Write `(?>(?:...)*)`, which means the same."""
    sources = [path for package in ("conductor", "jobqueue", "dashboard") for path in (ROOT / package).rglob("*.py")]
    assert sources
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert [path.relative_to(ROOT) for path in sources if possessive.search(path.read_text(encoding="utf-8"))] == []
