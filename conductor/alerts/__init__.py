"""Telling people: alerts through Apprise, cron's mail, and pings to an outside monitor."""
