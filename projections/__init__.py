"""Read models. Each can be dropped and folded again from the log."""
