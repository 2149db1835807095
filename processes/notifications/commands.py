"""Commands on notification channels."""


class Notifications:
    pass
