"""Teams: declared groups of agents, with plans, receipts and memory."""
