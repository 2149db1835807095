"""Conversations: chats with an agent in a Workspace, which are not queued, verified or merged."""
