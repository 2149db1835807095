"""How an instance is set up: its Workspaces and its settings."""
