"""Settings for the Code Repository."""
