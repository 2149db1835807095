"""Settings for Conversations."""
