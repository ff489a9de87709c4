"""Write the API reference from the docstrings and the jobs' settings: `make docs`."""

import functools
import inspect
import re
import sys
import textwrap
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import lnre_spark
from lnre_spark.analyses.jobs import JOBS
from lnre_spark.analyses.result import JobResult
from lnre_spark.corpus.options import Options
from lnre_spark.settings.declaration import Declared
from lnre_spark.settings.functions import with_parameters

INTRODUCTION = """# Reference

Every public name of `lnre_spark`, and every option with its limits.
[The Python API](python.md) is the introduction. `make docs` writes this page from the docstrings.

An option is a keyword (`half_life=`), a flag (`--half-life`) and a key of a `--config` file,
which is the flag without its leading dashes. On the command line a list is written `a,b`, and a
count may be `20k`."""

# Some docstrings end in this list, which has its table on the page.
CORPUS_OPTIONS = with_parameters("", Options)


def reference() -> str:
    names = {name: getattr(lnre_spark, name) for name in dir(lnre_spark) if name[0] != "_"}
    jobs = {_public_name(job, names): settings for job, settings in JOBS.items()}
    others = sorted(names.keys() - jobs.keys(), key=lambda name: (name.lower(), name))
    blocks = [INTRODUCTION, "## Options of a corpus"]
    blocks.append(
        "`Corpus`, `Corpus.read`, `open_store`, `refresh` and the commands on Spark take these."
    )
    blocks += [_options_table(Options), "## Jobs"]
    for name, settings in jobs.items():
        blocks += _job(name, names[name], settings)
    blocks += ["### Every result of a job on Spark", _member("save", JobResult.save)]
    blocks.append("## Classes and functions")
    bases = {}
    for name in others:
        blocks += [f"### {name}", _call(name, names[name]), _markdown(names[name].__doc__)]
        if inspect.isclass(names[name]):
            inherited = {base.__name__: base for base in _bases(names[name]) if _members(base)}
            private = [inherited.pop(base) for base in list(inherited) if base.startswith("_")]
            blocks.append("\n".join(filter(None, map(_members, [names[name], *private]))))
            links = ", ".join(f"[{base}](#{base.lower()})" for base in inherited)
            blocks.append(f"It also has the methods of {links}." if links else "")
            bases |= {base: value for base, value in inherited.items() if base not in names}
    blocks.append("## Base classes")
    for name, base in bases.items():
        blocks += [f"### {name}", _members(base)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _public_name(job: str, names: dict[str, Any]) -> str:
    module = f"lnre_spark.analyses.{job}.run"
    return next(name for name, value in names.items() if value.__module__ == module)


def _job(name: str, function: Any, settings: type[Declared]) -> Iterator[str]:
    run = inspect.unwrap(function)  # its docstring does not yet list the options
    yield from (f"### {name}", _call(name, function), _markdown(run.__doc__))
    yield _options_table(settings)
    result = run.__globals__[run.__annotations__["return"]]
    yield f"The result's class is `{result.__name__}`."
    yield _markdown(inspect.getdoc(result))
    for each in (result, *_bases(result)):
        yield _members(each, hidden=dir(JobResult))


def _options_table(settings: type[Declared]) -> str:
    rows = ["| Keyword | Flag | Meaning | Default | Limits |", "|---|---|---|---|---|"]
    for name, each in settings.options().items():
        if settings is not Options and issubclass(settings, Options) and name in Options.options():
            continue
        default = settings.defaults().get(name)
        shown = "" if default in (None, ()) else f"`{default!r}`"
        if name not in settings.defaults():
            shown = "required"
        cells = f"`{name}`", f"`{each.flag}`", each.help, shown, each.kind.limits()
        rows.append(f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |")
    return "\n".join(rows)


def _bases(cls: type) -> list[type]:
    return [base for base in cls.__mro__[1:] if base.__module__.startswith("lnre_spark")]


def _members(cls: type, hidden: Container[str] = ()) -> str:
    """The methods and properties that the class itself documents, as a list."""
    items = []
    for name in sorted(vars(cls)):
        member = getattr(cls, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        is_property = isinstance(member, property | functools.cached_property)
        if (is_method or is_property) and member.__doc__ and name[0] != "_" and name not in hidden:
            items.append(_member(name, member))
    return "\n".join(items)


def _member(name: str, member: Any) -> str:
    called = _signature(name, member) if callable(member) else name
    return f"- `{called}`: {textwrap.indent(_markdown(member.__doc__), '  ').lstrip()}"


def _call(name: str, value: Any) -> str:
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    return "" if is_error else f"`{_signature(name, value)}`"


def _signature(name: str, function: Any) -> str:
    """Without annotations, whose spelling changes with the libraries' versions."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def _markdown(docstring: str | None) -> str:
    """A docstring in numpy's style."""
    text = inspect.cleandoc(docstring or "").removesuffix(CORPUS_OPTIONS)
    text = re.sub(r":math:`([^`]+)`", r"$\1$", text).replace("``", "`")
    text = re.sub(
        r"^\.\. math::(.*(?:\n+ +.+)*)",
        lambda match: f"\n$${' '.join(match[1].split())}$$",
        text,
        flags=re.M,
    )
    first, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", text, flags=re.M)
    blocks = [first.strip()]
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        body = re.sub(r"^(\S.*\n(?= )|\w+ : .*\n?)((?: +.*\n?)*)", _list_item, body, flags=re.M)
        blocks += [f"*{title}*", body.strip()]
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(filter(None, blocks)))


def _list_item(match: re.Match[str]) -> str:
    name, _, kind = match[1].strip().partition(" : ")
    choices = f"One of {kind.replace('{', '').replace('}', '')}. " if "{" in kind else ""
    return f"- `{name}`: {choices}{' '.join(match[2].split())}".rstrip() + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), encoding="utf-8")
