"""How the command line reaches an installation: straight through its database, or through its dashboard's API."""
