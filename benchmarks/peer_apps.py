"""The programs that a user of Celery beat, RedBeat or APScheduler would write. PLAN names a JSON file."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from celery import Celery
from celery.schedules import crontab

PLAN = json.loads(Path(os.environ["PLAN"]).read_text())
DUE = time.gmtime(PLAN["due"])


def run(command):
    subprocess.run(["/bin/sh", "-c", command], env=PLAN["environment"], check=False)


app = Celery("peers", broker=PLAN["broker"])
app.conf.update(timezone="UTC", task_ignore_result=True, worker_prefetch_multiplier=16, redbeat_lock_timeout=600)
app.task(name="run")(run)
if "beat" in sys.argv:
    when = crontab(minute=DUE.tm_min, hour=DUE.tm_hour)
    app.conf.beat_schedule = {
        f"job-{number}": {"task": "run", "schedule": when, "args": [command]}
        for number, command in enumerate(PLAN["commands"])
    }


def run_apscheduler():
    from apscheduler.executors.pool import ThreadPoolExecutor
    from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
    from apscheduler.schedulers.background import BackgroundScheduler

    scheduler = BackgroundScheduler(
        jobstores={"default": SQLAlchemyJobStore(PLAN["database"].replace("mysql://", "mysql+pymysql://"))},
        executors={"default": ThreadPoolExecutor(PLAN["slots"])},
        job_defaults={"misfire_grace_time": None},
        timezone="UTC",
    )
    scheduler.start(paused=True)
    for command in PLAN["commands"]:
        scheduler.add_job(run, "cron", [command], minute=DUE.tm_min, hour=DUE.tm_hour)
    scheduler.resume()
    print("ready", flush=True)
    time.sleep(3600)


if __name__ == "__main__":
    run_apscheduler()
