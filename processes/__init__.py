"""Command handling, process managers, and the jobs they order."""
