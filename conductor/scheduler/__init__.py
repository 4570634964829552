"""The loops that turn due times into runs and keep runs moving."""
