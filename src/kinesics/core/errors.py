"""Errors that a user can act on. Each names the file, the cause and the fix."""


class KinesicsError(Exception):
    """Something went wrong that the user can put right. The command prints it and exits with 2."""


class InputError(KinesicsError):
    """A file, a setting or an argument cannot be used."""


class OutputError(KinesicsError):
    """Results cannot be written, or would replace more complete ones."""


class ModelError(KinesicsError):
    """The face models cannot be fetched, or fail their hash check."""
