"""Polling trackers, and writing back to them."""
