"""Telling people: channels and deliveries."""
