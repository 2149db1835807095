"""API keys and the password."""


class Credentials:
    pass
