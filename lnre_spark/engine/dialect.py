"""Users write Spark's SQL, with Java's regular expressions. Sail silently reads those as Rust's."""

import re

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F

from lnre_spark.engine.sail import is_sail

_TOKEN = re.compile(
    r"""\b[rR](?:'[^']*'|"[^"]*")|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\w+|\S""", re.S
)
_TAKES_A_PATTERN = re.compile(r"split|rlike|regexp(_\w+)?")
_PART = re.compile(r"\\Q(?P<quoted>.*?)(?:\\E|$)|\\(?P<name>[pP]\{\w+\}|.)|[][.$]", re.S)
_LINE_ENDS = r"\n\r\x{85}\x{2028}\x{2029}"
_ONLY_TESTS = ("rlike", "regexp", "regexp_like")
# In Java these hold ASCII characters only.
_CLASSES = {"w": "word", "d": "digit", "s": "space"} | {
    f"p{{{name}}}": name.lower()
    for name in (
        "Alnum",
        "Alpha",
        "Blank",
        "Cntrl",
        "Digit",
        "Graph",
        "Lower",
        "Print",
        "Punct",
        "Space",
        "Upper",
        "XDigit",
    )
}


def user_expression(spark: SparkSession, sql: str) -> Column:
    return F.expr(for_sail(sql) if is_sail(spark) else sql)


def for_sail(sql: str) -> str:
    """With the patterns and replacements that stand in it as strings rewritten for Rust."""
    calls: list[tuple[str, int]] = []  # the open brackets: each one's function and argument
    before = ""

    def rewritten(match: re.Match[str]) -> str:
        nonlocal before
        token, last, before = match[0], before, match[0].lower()
        function, argument = calls[-1] if calls else ("", 0)
        if token == "(":
            calls.append((last, 0))
        elif token == ")" and calls:
            calls.pop()
        elif token == "," and calls:
            calls[-1] = function, argument + 1
        elif len(token) > 1 and token[-1] in "'\"":
            if last in ("rlike", "regexp"):
                return _literal(_pattern(_value(token), "rlike"))
            if argument == 1 and _TAKES_A_PATTERN.fullmatch(function):
                return _literal(_pattern(_value(token), function))
            if (function, argument) == ("regexp_replace", 2):
                return _literal(_replacement(_value(token)))
        return token

    return _TOKEN.sub(rewritten, sql)


def _pattern(java: str, function: str) -> str:
    is_unicode = java.startswith("(?U)")  # to Rust that flag means another thing
    flags = "".join(re.findall(r"\(\?([a-zA-Z]+)[:)]", java))
    open_classes = 0

    def part(match: re.Match[str]) -> str:
        nonlocal open_classes
        if match["quoted"] is not None:
            return "".join(rf"\x{{{ord(each):x}}}" for each in match["quoted"])
        if match["name"] is not None:
            return _escape(match["name"], is_unicode)
        open_classes = max(open_classes + {"[": 1, "]": -1}.get(match[0], 0), 0)
        if match[0] == "." and not open_classes and "s" not in flags:
            return f"[^{_LINE_ENDS}]"
        if match[0] == "$" and not open_classes and "m" not in flags and function in _ONLY_TESTS:
            return rf"(?:\r\n|[{_LINE_ENDS}])?\z"
        return match[0]

    rust = _PART.sub(part, java.removeprefix("(?U)"))
    if function == "split" and _can_be_empty(java):
        return f"(?<=.){rust}"  # Sail would cut elsewhere; this it refuses
    return rust


def _escape(name: str, is_unicode: bool) -> str:
    positive, is_negated = name[0].lower() + name[1:], name[0].isupper()
    if positive in _CLASSES and not is_unicode:
        return f"[[:{'^' if is_negated else ''}{_CLASSES[positive]}:]]"
    return name if name in "<>" else f"\\{name}"  # to Rust, \< is the start of a word


def _can_be_empty(java: str) -> bool:
    """Whether it matches before a text's first character without taking that."""
    try:
        found = re.match(re.sub(r"\\[pP]\{\w+\}", "x", java.removeprefix("(?U)")), "\u4e00")
    except re.error:
        return False
    return found is not None and not found[0]


def _replacement(java: str) -> str:
    def part(match: re.Match[str]) -> str:
        return f"${{{match[2]}}}" if match[2] else match[1].replace("$", "$$")

    return re.sub(r"\\(.)|\$(\d+)", part, java, flags=re.S)


def _value(literal: str) -> str:
    """Of a string in Spark's SQL."""
    if literal[0] in "rR":
        return literal[2:-1]

    def character(match: re.Match[str]) -> str:
        if len(match[1]) > 1:
            return chr(int(match[1][1:], 16) if match[1][0] in "uU" else int(match[1], 8))
        special = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a"}
        return special.get(match[1], match[1])

    escape = r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[01][0-7]{2}|.)"
    return re.sub(escape, character, literal[1:-1], flags=re.S)


def _literal(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
