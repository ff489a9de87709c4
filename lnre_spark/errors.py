"""The errors that users can act on."""


class InputError(ValueError):
    """Input, a setting or the set-up is at fault. The message names the cause and the next step."""
