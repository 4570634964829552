"""Bad neighbours, and a quiet job to live beside them."""

from conductor.store.tables.jobs import runs
from conductor.views.status import status
from tests.faults.story import ON_TIME, Calm, Line, due_times
from tests.support.callers import operator

# With catchup=all, a tick that a loaded machine delays by a second makes it late, and does not drop a due time.
QUIET = Line("quiet", overlap="allow", options="catchup=all")
FORKS = Line("forks", "@every 3s", "held", options="timeout=1s", does="fork")
ESCAPES = Line("escapes", "@every 3s", "held", options="timeout=1s", does="escape")
FLOODS = Line("floods", "@every 5s", does="flood")
EATS = Line("eats", "@every 4s", 6, options="memory=8MiB", does="eat")
HANGS = Line("hangs", "@every 2s", "held", overlap="allow", options="timeout=30s deadline=15s", does="hang")
ALL = (QUIET, FORKS, ESCAPES, FLOODS, EATS, HANGS)


def wait_until_punctual(system, line=QUIET):
    """Until its latest five due times have all started in half the time allowed.

    A job that is still behind, after faults or on an overloaded machine, cannot show what its neighbours do to it.
    """

    def is_punctual():
        now, started = system.now(), system.ledger.read(line.name)
        late = {each.due_at: system.story.database_time(each.started) - each.due_at for each in started}
        latest = sorted(due_times(line.schedule, now - 60_000, now - ON_TIME // 2))[-5:]
        return all(late.get(due_at, ON_TIME) <= ON_TIME // 2 for due_at in latest)

    system.wait(is_punctual, f"{line.name} to be on time")


def watch(system, seconds, line=QUIET):
    """Tell the story that nothing but other jobs is in the way of `line` for a while, and what came of that."""
    start = system.now()
    end = start + seconds * 1000
    due = set(due_times(line.schedule, start, end))
    assert due

    def stored():
        return {run.due_at for run in system.runs(line.name, runs.c.state == "succeeded", runs.c.due_at > start)}

    system.let_pass(seconds)
    system.wait(lambda: stored() >= due or system.now() > end + ON_TIME, "the results")
    concerns = system.wait(lambda: status(system.db, operator("tester")), "the status")["concerns"]
    is_owned_up = any("cannot record" in concern["message"] for concern in concerns)
    system.story.calms.append(Calm(line.name, start, end, system.wait(lambda: [stored()], "the runs")[0], is_owned_up))
