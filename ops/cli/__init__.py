"""The harmonic command. Modules here import the service only inside the commands that need it."""
