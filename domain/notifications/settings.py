"""Settings for notifications."""
