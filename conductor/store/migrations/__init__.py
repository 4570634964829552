"""Alembic migrations. Each is additive and safe to repeat, since MySQL commits after every DDL statement."""
