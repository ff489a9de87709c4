"""Passwords, tokens and keys, taken out of whatever is shown or saved."""

import re
import traceback

_MASK = "***"
_SECRET_NAME = r"(?:passw(?:or)?d|pwd|secret|token|sig|key|credential|auth|sas)"
# Up to a space, a quote or the next link of a chained URL, without the sentence's punctuation.
_VALUE = r"""(?:(?!::)[^\s'"<>])*[^\s'"<>.,:;)]"""

# What follows the group `kept` is a secret.
_SECRETS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # user:password@, where the password may hold slashes, at signs or spaces, unlike a port
        r"(?P<kept>://)[^\s/:\[]*:(?!:|\d+(?:[/\s;,)]|$))(?:(?!://)\S)*(?=@)",
        r"(?P<kept>://)[^\s/:\[]*:(?!:|\d+(?:[/\s;,)]|$))[^/@\n]*(?=@)",
        # token@, though on Azure that is the container
        r"(?P<kept>(?<!abfs)(?<!abfss)(?<!wasb)(?<!wasbs)://)[^\s/]+(?=@)",
        # A query. Outside HTTP, a question mark with no name= after it is part of a glob.
        rf"(?P<kept>\bhttps?://[^\s?]*\?){_VALUE}",
        rf"(?P<kept>://[^\s?]*\?)[\w.%-]+={_VALUE}",
        # A connection string's ;token=, and a setting such as fs.s3a.secret.key=
        rf"(?P<kept>[?&;#][\w-]*{_SECRET_NAME}[\w-]*=){_VALUE}",
        rf"(?P<kept>\b(?:spark|fs)\.[\w.-]*{_SECRET_NAME}[\w.-]*[= ] *){_VALUE}",
        rf"(?P<kept>\bAuthorization\W+(?:Bearer|Basic) ){_VALUE}",
        # The key of an encrypted column, in SQL
        r"""(?P<kept>aes_(?:de|en)crypt\([^,]*,[^,'"]*(?P<quote>['"])).*?(?=(?P=quote))""",
        # urllib quotes the start of a password that holds a slash.
        r"(?P<kept>Port could not be cast to integer value as ')[^']*",
    )
)


def without_secrets(text: str) -> str:
    """A location, a setting or a message, with `***` for each secret. It is not for opening."""
    for secret in _SECRETS:
        text = secret.sub(rf"\g<kept>{_MASK}", text)
    return text


def tells_a_secret(error: BaseException) -> bool:
    """Whether a trace of `error` would, or of any error behind it."""
    waiting, seen = [error], set()
    while waiting:
        each = waiting.pop()
        seen.add(id(each))
        # Unlike str(), this survives an error that cannot be printed.
        text = "".join(traceback.format_exception_only(each))
        if without_secrets(text) != text:
            return True
        waiting += [e for e in (each.__cause__, each.__context__) if e and id(e) not in seen]
    return False
