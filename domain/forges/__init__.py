"""Where the code is hosted: pushes and pull requests."""
