"""A Task, from its prompt through its Attempts to its merge."""
