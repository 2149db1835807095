"""Turning events into deliveries."""
