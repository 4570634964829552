"""Executing commands as cron would, and making sure that none outlives its worker. No database, no broker."""
