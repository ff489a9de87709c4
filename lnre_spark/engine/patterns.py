"""Java's regular expressions, which users write, as Rust's, which Sail silently takes them for."""

import re

_PART = re.compile(r"\\Q(?P<quoted>.*?)(?:\\E|$)|\\(?P<name>[pP]\{\w+\}|.)|[][.$]", re.S)
_LINE_ENDS = r"\n\r\x{85}\x{2028}\x{2029}"
# Java's $ also matches before a last line end. Rust cannot look ahead, so this group takes that in.
LAST_LINE_END = "(?P<line_end>"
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


def rust_pattern(java: str, function: str) -> str:
    """`function` is the one of SQL that takes it."""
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
        if match[0] == "$" and not open_classes and "m" not in flags:
            start = "(?:" if function in _ONLY_TESTS else LAST_LINE_END
            return rf"{start}\r\n|[{_LINE_ENDS}])?\z"
        return match[0]

    rust = _PART.sub(part, java.removeprefix("(?U)"))
    if function == "split" and can_be_empty(java):
        return f"(?<=.){rust}"  # Sail would cut elsewhere; this it refuses
    return rust


def _escape(name: str, is_unicode: bool) -> str:
    positive, is_negated = name[0].lower() + name[1:], name[0].isupper()
    if positive in _CLASSES and not is_unicode:
        return f"[[:{'^' if is_negated else ''}{_CLASSES[positive]}:]]"
    return name if name in "<>" else f"\\{name}"  # to Rust, \< is the start of a word


def can_be_empty(java: str) -> bool:
    """Whether it matches before a text's first character without taking that."""
    try:
        found = re.match(re.sub(r"\\[pP]\{\w+\}", "x", java.removeprefix("(?U)")), "\u4e00")
    except re.error:
        return False
    return found is not None and not found[0]


def ends_after_its_groups(java: str) -> bool:
    """Whether every capturing group has closed before the first `$`, and so spares its line end."""
    are_capturing, has_ended = [], False
    for sign in re.findall(r"\\.|\[\^?\]?(?:\\.|[^]])*\]|(\(\?(?!<\w)|[()$])", java, re.S):
        has_ended = has_ended or sign == "$"
        if sign.startswith("("):
            are_capturing.append(sign == "(")
        if has_ended and any(are_capturing):
            return False
        if sign == ")" and are_capturing:
            are_capturing.pop()
    return True


def rust_replacement(java: str) -> str:
    def part(match: re.Match[str]) -> str:
        return f"${{{match[2]}}}" if match[2] else match[1].replace("$", "$$")

    return re.sub(r"\\(.)|\$(\d+)", part, java, flags=re.S)
