"""A scratch repository and a scripted agent, run through the real pipeline."""
