"""Building, delivering and pruning."""
