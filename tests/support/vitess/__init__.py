"""Holds every statement that the tests make the store send to the rules of a sharded Vitess keyspace."""
