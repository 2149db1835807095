"""API keys and the operator's password."""
