"""What teams need of the outside, apart from their boxes."""
