"""Commands on Exports."""


class Exports:
    pass
