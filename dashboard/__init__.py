"""The status pages and the HTTP API."""
