"""Verifying the record."""


class Audit:
    pass
