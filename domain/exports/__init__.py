"""Exports, their Destinations, redaction and retention."""
