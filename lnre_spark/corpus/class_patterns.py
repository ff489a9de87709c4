"""Users' regular expressions, with their literal characters spelt as a corpus's words are."""

import regex

from lnre_spark.text.tokenizer import Tokenizer

# Java's syntax. What no group names is kept as it is.
_ESCAPE = r"""
      \\u (?P<code> [0-9a-cA-Ce-fE-F][0-9a-fA-F]{3} ) | \\x\{ (?P<code> [0-9a-fA-F]{1,5} ) \}
    | \\Q (?P<quoted> .*? ) (?: \\E | $ )
    | \\ (?P<literal> [^\x00-\x7f] )
    | \\ (?: [pPNx] \{ .*? \} | k < .*? > | u .{4} | x .. | [pPc] . | . )
    | (?P<opens> \[ ) \^? \]?
"""
_OUTSIDE_A_SET = regex.compile(
    _ESCAPE + r"| \(\? (?: <\w+> | [a-zA-Z-]* ) | []^$.|?*+(){}\\] | (?P<literal> \X )",
    regex.VERBOSE | regex.DOTALL,
)
_INSIDE_A_SET = regex.compile(
    r"(?P<range> [^][\\] - [^][\\] | \\u\w{4} - \\u\w{4} ) |"
    + _ESCAPE
    + r"| (?P<closes> \] ) | [-&\\] | (?P<literal> \X )",
    regex.VERBOSE | regex.DOTALL,
)
_SIGMAS = "σς"  # which of them Σ becomes depends on its place in the word


def class_pattern(pattern: str, tokenizer: Tokenizer | None) -> str:
    """`pattern` for words as `tokenizer` spells them. Ready tokens have no `tokenizer`."""
    if tokenizer is None:
        return pattern
    parts, position, depth, before = [], 0, 0, ""
    while position < len(pattern):
        part = (_INSIDE_A_SET if depth else _OUTSIDE_A_SET).match(pattern, position)
        assert part is not None  # \X takes any character
        position, text = part.end(), part[0]
        literal = chr(int(part["code"], 16)) if part["code"] else part["literal"]
        if literal:
            text = _literal(literal, "" if depth else before, depth > 0, tokenizer) or text
        elif part.lastgroup == "quoted":
            text = rf"\Q{tokenizer.respell(part['quoted'])}\E"
        elif part.lastgroup == "range":
            text = _range(text, tokenizer)
        elif part.lastgroup == "opens":
            depth += 1
        elif part.lastgroup == "closes":
            depth -= 1
        parts.append(text)
        before = literal or ""
    return "".join(parts)


def _literal(literal: str, before: str, in_a_set: bool, tokenizer: Tokenizer) -> str | None:
    """What stands for one character with its marks; None if it stays."""
    # A Hebrew apostrophe is respelt only after a letter.
    spelt = tokenizer.respell(before + literal)[len(tokenizer.respell(before)) :]
    if spelt == literal or (in_a_set and len(spelt) != 1):
        return None
    if literal == "Σ":
        return _SIGMAS if in_a_set else f"[{_SIGMAS}]"
    return regex.escape(spelt) if len(spelt) == 1 else f"(?:{regex.escape(spelt)})"


def _range(text: str, tokenizer: Tokenizer) -> str:
    """A range such as A-Z moves if both of its ends move as far."""
    low, high = tokenizer.respell(text[0]), tokenizer.respell(text[-1])
    if len(text) != 3 or len(low) != 1 or len(high) != 1 or not (low + high).isalnum():
        return text
    return f"{low}-{high}" if ord(high) - ord(low) == ord(text[2]) - ord(text[0]) else text
