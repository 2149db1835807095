"""Forgejo, and Gitea, whose API it keeps."""
