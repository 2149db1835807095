"""The rules of the built-in agent, and the words in which anything of ours talks to a model."""
