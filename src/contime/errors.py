"""The error that a user can act on."""


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the place and the cause."""
