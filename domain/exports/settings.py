"""Settings for exports."""
