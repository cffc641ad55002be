"""The errors whose message is meant for the user."""


class PrepkitError(ValueError):
    """Bad input or settings. The command line prints the message without a traceback."""
