"""Commands on the Code Repository."""


class Forges:
    pass
