"""Writing a load's changes to the jobs, a page to a transaction."""

import random
import threading
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import structlog

from conductor.crontab.changes import Change, only_add
from conductor.runs.keys import new_job_id
from conductor.store.crontabs import loading
from conductor.store.database import Database
from conductor.store.runs import scheduling
from conductor.store.transaction import chunks

log = structlog.get_logger()

_PAGE = 250


class _Page(NamedTuple):
    changes: Sequence[Change]
    new_ids: Sequence[str]


def apply(db: Database, token: str, changes: Sequence[Change]) -> None:
    """In their order, except that pages of new jobs may pass one another."""

    def write(page: _Page) -> None:
        scheduling.catch_up(db, [change.job_id for change in page.changes if change.job_id])
        for job in loading.apply_changes(db, token, *page):
            log.warning(
                "paused_job_retired",
                message="a paused job's line is gone; if it was only edited, the new job is not paused",
                job=job.id,
                name=job.name,
            )

    pages = map(_Page, chunks(changes, _PAGE), _pages_of_ids(len(changes)))
    for are_new, group in groupby(pages, key=lambda page: only_add(page.changes)):
        alike = list(group)
        if are_new and len(alike) > 1 and db.dialect.is_remote:  # SQLite has one writer, and the ticker needs its turns
            _two_at_a_time(write, alike)
        else:
            for page in alike:
                write(page)


def _two_at_a_time(write: Callable[[_Page], None], pages: Sequence[_Page]) -> None:
    """One page is made ready while the server stores the other. An error stops both, and is raised here."""
    left = iter(pages)
    errors: list[Exception] = []

    def work() -> None:
        try:
            while not errors and (page := next(left, None)):
                write(page)
        except Exception as error:
            errors.append(error)

    # Not an executor's thread, for which a scheduler that is told to stop would wait.
    helper = threading.Thread(target=work, name="second-loader", daemon=True)
    helper.start()
    work()
    helper.join()
    if errors:
        del errors[1:]
        raise errors.pop()  # left in the list, it would hold the whole load until a garbage collection


def _pages_of_ids(count: int) -> list[Sequence[str]]:
    """A page's ids are neighbours, so that its rows go to one place in each index.

    The rest is left to chance: a burst starts in the order of ids, and the last file must not always come last.
    """
    ids, first = sorted(new_job_id() for _ in range(count)), random.randrange(count or 1)
    pages = (random.sample(page, len(page)) for page in chunks(ids[first:] + ids[:first], _PAGE))
    return sorted(pages, key=lambda page: (-len(page), random.random()))  # a short page must stay at the end
