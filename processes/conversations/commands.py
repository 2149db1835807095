"""Commands on Conversations."""


class Conversations:
    pass
