"""What a run of random faults did, in the rows of the table in docs/guarantees.md."""

from collections import Counter

from tests.faults import neighbours
from tests.faults.checker import broken_promises

_KINDS = {"fail_over": "failovers", "fill_disk": "full disks", "partition": "partitions"}


def measure(chaos, evidence):
    """Plain data, which `summed` adds up over seeds."""
    story, started = chaos.system.story, {execution.run_id for execution in evidence.executions}
    rows = [run for run in evidence.runs if run.due_at <= evidence.until]
    ran = [run for run in rows if run.id in started]
    due, why_not = Counter(), Counter()
    for run in rows:
        if run.origin == "schedule" and run.attempt == 1:
            due["executed" if run.id in started else run.state] += run.due_count
            if run.id not in started:
                why_not[f"{run.state} ({run.cause})"] += run.due_count
    [calm] = story.calms
    quiet = [each for each in evidence.executions if each.job == calm.job and calm.start < each.due_at <= calm.end]
    bad = {line.name for line in neighbours.ALL if line.does}
    counts = {
        "started": len(ran),
        "bad": sum(each.job in bad and each.due_at <= evidence.until for each in evidence.executions),
        "lost": sum(run.state == "lost" for run in ran),
        "quiet": len(quiet),
        "broken": sum(map(len, broken_promises(story, evidence).values())),
    }
    others = {
        "backfills": len(evidence.backfills),
        "one-off tasks": sum(not task.schedules for task in story.tasks.values()),
        "recurring tasks": sum(bool(task.schedules) for task in story.tasks.values()),
        "commands started at the end of the chain": sum(each.job == "tail" for each in evidence.executions),
        "edits and other acts": len(chaos.done) - chaos.faults().total(),
        "runs marked lost, for good or for a while": sum(p.log.count("run_lost") for p in chaos.system.processes),
    }
    return {
        "due": due,
        "why not": why_not,
        "counts": counts,
        "origins": Counter(run.origin for run in ran),
        "others": others,
        "faults": {f"{part}: {fault}": count for (part, fault), count in chaos.faults().items()},
        "missed": Counter(f"{part}: {fault}" for part, fault in chaos.missed),
        "latest": max((each.started - each.due_at for each in quiet), default=0),
    }


def summed(seeds):
    total = {group: Counter() for group in seeds[0] if group != "latest"}
    for figures in seeds:
        for group, counter in total.items():
            counter.update(figures[group])
    return total | {"latest": max(figures["latest"] for figures in seeds)}


def shortfall(total):
    """A system that starts next to nothing breaks no promise, and shows nothing. About two thirds is usual."""
    executed, due = total["due"]["executed"], total["due"].total()
    return None if 2 * executed > due else f"only {executed:,} of {due:,} due times were executed, and most must be"


def tables(title, total):
    due, counts, origins, faults = (total[group] for group in ("due", "counts", "origins", "faults"))
    kinds = [sum(count for fault, count in faults.items() if f": {kind}" in fault) for kind in _KINDS]
    main = {
        "Faults": [faults.total()],
        f"of which {', '.join(_KINDS.values())}": kinds,
        "Due times, including the few after the last fault": [due.total()],
        "of which executed": [due["executed"]],
        "of which `missed`, nearly all by `catchup` after a gap in scheduling": [due["missed"]],
        "of which `skipped` or `cancelled` unstarted, mostly for overlap": [due["skipped"] + due["cancelled"]],
        "of which claimed by a worker, and ended before their command began": [
            sum(count for end, count in due.items() if end not in ("executed", "missed", "skipped", "cancelled"))
        ],
        "Commands started, with retries and triggers": [counts["started"]],
        "of which for tasks, for backfills, for bad neighbours": [origins["task"], origins["backfill"], counts["bad"]],
        "of which `lost` with their worker": [counts["lost"]],
        f"The quiet job's latest start in its {counts['quiet']} due times": f"{total['latest']:,} ms",
        "Doubled, unaccounted for, overlapping, stuck, early or not contained": [counts["broken"]],
    }
    details = {
        "Faults by kind": dict(sorted(faults.items())),
        "Not counted, since no effect was seen": dict(sorted(total["missed"].items())),
        "Due times that were not executed": dict(total["why not"].most_common()),
        "Meanwhile": total["others"],
    }
    listed = [_table(name, {row: [count] for row, count in rows.items()}) for name, rows in details.items() if rows]
    return "\n\n".join([*listed, _table(title, main)])


def _table(title, rows):
    cells = {row: each if isinstance(each, str) else "; ".join(f"{n:,}" for n in each) for row, each in rows.items()}
    return "\n".join([f"| {title} | Count |", "|---|---:|", *(f"| {row} | {cell} |" for row, cell in cells.items())])


def report(chaos, evidence):
    return tables(f"Seed {chaos.plan.seed}", summed([measure(chaos, evidence)]))
