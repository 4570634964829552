"""Tables for alerts on their way out."""
