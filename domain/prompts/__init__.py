"""What Harmonic says to agents."""
