"""Settings files: TOML whose names are those of the flags."""

import argparse
import difflib
from typing import Any

from lnre_spark.errors import InputError

Flags = dict[str, argparse.Action]

_LONGEST_FILE = 1_000_000


def read_settings(location: str, flags: Flags) -> list[str]:
    """The file as the command line that would say the same."""
    arguments = []
    for name, value in _read_toml(location).items():
        flag = "--" + name.lower().replace("_", "-")
        if flag == "--corpus":
            arguments.append(str(value))
        elif flag in flags and flag not in ("--config", "--help"):
            arguments += _as_arguments(flag, flags, value, location)
        elif isinstance(value, dict):
            raise InputError(f"{location}: settings have no sections; delete the line [{name}]")
        else:
            known = ["corpus", *(each[2:] for each in flags if each.startswith("--"))]
            raise InputError(f"{location}: {unknown_name('setting', name, known)}")
    return arguments


def unknown_name(kind: str, name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name.lower().replace("_", "-"), known, 1)
    step = f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"
    return f"unknown {kind} {name}: {step}"


def _read_toml(location: str) -> dict[str, Any]:
    import tomllib

    from lnre_spark.files.paths import open_file

    try:  # TOML is always UTF-8, so --encoding would be the wrong advice
        with open_file(location, "rt", encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_FILE + 1)
    except UnicodeError:
        raise InputError(f"{location} is not UTF-8; save it as UTF-8") from None
    if len(text) > _LONGEST_FILE:
        raise InputError(f"{location} has over {_LONGEST_FILE:,} characters; give a settings file")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # also numbers too long, and lists too deep
        step = "write name = 'value', with plain spaces, and text in straight single quotes"
        raise InputError(f"{location} is not valid TOML: {error}; {step}") from None


def _as_arguments(flag: str, flags: Flags, value: Any, location: str) -> list[str]:
    if flags[flag].nargs == 0:
        if not isinstance(value, bool):
            raise InputError(f"{location}: {flag[2:]} is {value!r}; write true or false, unquoted")
        if flag.startswith("--no-"):
            return [flag] if value else []
        return [flag if value else f"--no-{flag[2:]}"]
    if isinstance(value, dict):
        value = [f"{name}={inner}" for name, inner in value.items()]
    values = list(map(str, value)) if isinstance(value, list) else [str(value)]
    repeats = isinstance(flags[flag], argparse._AppendAction)
    return [f"{flag}={each}" for each in (values if repeats else [",".join(values)])]
