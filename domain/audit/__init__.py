"""What makes the log tamper-evident."""
