"""Choosing a leader. Two leaders at once cost time, never correctness: the database decides."""
