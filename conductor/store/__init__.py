"""All SQL. Each module holds the statements of one subject, as functions that take a `Database`.

Whoever changes a job's runs first locks the job's row, in id order, and decides under that lock. Claims and
heartbeats are the exception: they are compare-and-set on the run alone. The unique keys stand behind both.
"""
