"""Settings for prompts."""
