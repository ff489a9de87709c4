"""The errors that users can act on."""


class InputError(ValueError):
    """Input, a setting or the set-up is at fault. The message names the cause and the next step."""


def no_words(name: str) -> InputError:
    return InputError(f"{name} holds no words; check --text and --where")
