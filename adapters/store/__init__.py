"""Postgres: the event log and the job queue."""
