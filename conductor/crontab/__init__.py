"""Reading crontabs and working out their due times."""
