"""Statements that only read, for the pages, the API and the command line.

Each is bounded by a limit or is an aggregate, and walks an index: no page gets slower as history grows.
"""
