"""Talking to hosted services: one REST client, and the logins that `gh` and `glab` keep."""
