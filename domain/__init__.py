"""Events, states and rules: pure functions, with no I/O and no clock."""
