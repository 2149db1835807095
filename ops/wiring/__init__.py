"""The one place that puts the service together. Each feature has a module."""
