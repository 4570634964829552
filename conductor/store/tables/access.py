"""Tables for logins and API tokens."""
