"""Local Markdown: tickets that are files in the repository."""
