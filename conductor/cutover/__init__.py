"""Moving from a cron box: collecting its files, comparing with its log, and reviewing changes."""
