"""Commands on Tasks, the Auto-Runner, and the job that performs an Attempt's steps."""
