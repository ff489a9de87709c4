"""Users write Spark's SQL. For Sail it is rewritten to give the same results, or refused."""

import re
from collections.abc import Iterator

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F

from lnre_spark.engine import sail_functions
from lnre_spark.engine.installed import way_to_spark
from lnre_spark.engine.patterns import (
    LAST_LINE_END,
    can_be_empty,
    ends_after_its_groups,
    rust_pattern,
    rust_replacement,
)
from lnre_spark.engine.sail import is_sail
from lnre_spark.errors import InputError

STRING = r"""\b[rR](?:'[^']*'|"[^"]*")|'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*\""""

_TOKEN = re.compile(rf"{STRING}|`[^`]*`|\w+|\s+|.", re.DOTALL)
_TAKES_A_PATTERN = re.compile(r"split|rlike|regexp(_\w+)?")
_CAST = re.compile(r"(.*)\sas\s+(string|date)\s*", re.IGNORECASE | re.DOTALL)
_WITH_AN_END = r"{} with this use of $ (but not with \z, the very end)"


def tokens(sql: str) -> list[str]:
    """Strings, names, runs of spaces and single signs, which together are `sql`."""
    return _TOKEN.findall(sql)


def user_expression(spark: SparkSession, sql: str) -> Column:
    return F.expr(for_sail(sql) if is_sail(spark) else sql)


def for_sail(sql: str) -> str:
    found = tokens(sql)
    if found.count("(") != found.count(")"):
        return sql  # for the engine to refuse
    rest = iter(found)
    start, unread = ",".join(_arguments("", rest)), list(rest)
    return sql if unread else start


def _arguments(function: str, rest: Iterator[str]) -> list[str]:
    """Rewritten, up to the closing bracket."""
    arguments: list[list[str]] = [[]]
    strings: dict[int, str] = {}
    for token in rest:
        parts = arguments[-1]
        last = next((part.lower() for part in reversed(parts) if part.strip()), "")
        if token == ")":
            break
        if token == ",":
            arguments.append([])
        elif token == "(":
            name = _popped_name(parts)
            parts.append(_call(name, _arguments(name.lower(), rest)))
        elif len(token) > 1 and token[-1] in "'\"":
            strings[len(arguments) - 1] = _value(token)
            parts.append(_string(token, last, function, place=len(arguments) - 1))
        else:
            parts.append(token)
    # After a match, Java also replaces an empty one in the same place.
    if function == "regexp_replace" and strings.get(2) and can_be_empty(strings.get(1, "x")):
        raise _refusal("regexp_replace with a pattern that can match nothing")
    return list(map("".join, arguments))


def _popped_name(parts: list[str]) -> str:
    """The word before a bracket, if there is one."""
    while parts and parts[-1].isspace():
        parts.pop()
    return parts.pop() if parts and parts[-1].isidentifier() else ""


def _call(spelt: str, arguments: list[str]) -> str:
    name, call = spelt.lower(), f"{spelt}({','.join(arguments)})"
    if name == "cast" and (cast := _CAST.fullmatch(",".join(arguments))):
        name, arguments = cast[2].lower(), [cast[1]]
    if _TAKES_A_PATTERN.fullmatch(name) and LAST_LINE_END in "".join(arguments[1:2]):
        return _sparing_the_line_end(name, arguments)
    template = sail_functions.REWRITTEN.get((name, len(arguments)))
    if name == "parse_url" and arguments[-1].strip() == "'HOST'":
        template = sail_functions.HOST_OF_URL
    if template:
        return f"({template.format(*(f'({each})' for each in arguments))})"
    is_sparks = hasattr(F, name) or name == "random"
    if (is_sparks and name not in sail_functions.COMPARED) or sail_functions.DIFFERING.match(call):
        raise _refusal(call[:60])
    return call


def _sparing_the_line_end(name: str, arguments: list[str]) -> str:
    """A call whose pattern has taken in a text's last line end, in place of `$`."""
    text, pattern, *rest = arguments
    if name == "regexp_replace" and len(rest) == 1:
        return f"{name}({text},{pattern},concat({rest[0]}, '${{line_end}}'))"
    takes_a_group = not rest or re.fullmatch(r"\s*[1-9]\s*", rest[0])
    if name in ("regexp_extract", "regexp_extract_all") and takes_a_group:
        return f"{name}({','.join(arguments)})"
    raise _refusal(_WITH_AN_END.format(name))


def _refusal(what: str) -> InputError:
    return InputError(
        f"on Sail, {what} may not give Spark's result; "
        f"write it with other functions, or {way_to_spark()}"
    )


def _string(literal: str, word_before: str, function: str, place: int) -> str:
    value = _value(literal)
    if word_before in ("rlike", "regexp"):
        value = rust_pattern(value, "rlike")
    elif place == 1 and _TAKES_A_PATTERN.fullmatch(function):
        java, value = value, rust_pattern(value, function)
        if LAST_LINE_END in value and not ends_after_its_groups(java):
            raise _refusal(_WITH_AN_END.format(function))
    elif (function, place) == ("regexp_replace", 2):
        value = rust_replacement(value)
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _value(literal: str) -> str:
    """Of a string in Spark's SQL."""
    if literal[0] in "rR":
        return literal[2:-1]

    def character(match: re.Match[str]) -> str:
        if match[1] is None:  # a doubled quote
            return literal[0]
        if len(match[1]) > 1:
            return chr(int(match[1][1:], 16) if match[1][0] in "uU" else int(match[1], 8))
        special = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a"}
        return (special | {"%": r"\%", "_": r"\_"}).get(match[1], match[1])

    escape = r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[01][0-7]{2}|.)|" + literal[0] * 2
    return re.sub(escape, character, literal[1:-1], flags=re.DOTALL)
