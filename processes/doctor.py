"""Looking the machine over."""


class Doctor:
    pass
