"""Opening and following pull requests, and keeping the base in step with origin."""
