"""What an operator runs, and the one place that wires everything."""
