"""Give a function the keywords of a settings class, in its signature and its docstring."""

import functools
import inspect
import os
import textwrap
from collections.abc import Callable
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast

from lnre_spark.errors import InputError
from lnre_spark.settings.declaration import Declared, refuse_unknown
from lnre_spark.settings.kinds import Path

Keywords = ParamSpec("Keywords")
S = TypeVar("S", bound=Declared)
Result = TypeVar("Result", covariant=True)
Others = ParamSpec("Others")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
Inner = Callable[[Any, dict[str, Any]], Any]


class FileJob(Protocol[Keywords, Result]):
    def __call__(
        self, file: str | os.PathLike[str], *args: Keywords.args, **kwargs: Keywords.kwargs
    ) -> Result: ...


def from_file(
    settings: Callable[Keywords, S],
) -> Callable[[Callable[[Any, S], Result]], FileJob[Keywords, Result]]:
    """Turn `run(file, settings)` into `run(file, **keywords)`."""
    declared = cast(type[S], settings)

    def decorate(run: Callable[[Any, S], Result]) -> Any:
        @taking(declared, run, "file: Location")
        def public(file: Any, keywords: dict[str, Any]) -> Result:
            return run(Path().read(file, "the file"), declared(**keywords))

        return public

    return decorate


def taking(
    settings: type[Declared], like: Callable[..., Any], first: str
) -> Callable[[Inner], Any]:
    """Turn `inner(first, keywords)` into a function with the name and docstring of `like`.

    `first` is a parameter as it is written, such as "file: Location".
    """
    name, annotation = first.split(": ")
    leading = inspect.Parameter(
        name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation
    )
    parameters = inspect.signature(settings).parameters
    signature = inspect.signature(like).replace(parameters=[leading, *parameters.values()])

    def decorate(inner: Inner) -> Any:
        @functools.wraps(like)
        def public(*args: Any, **kwargs: Any) -> Any:
            refuse_unknown(kwargs, signature.parameters, like.__name__)
            try:
                keywords = signature.bind(*args, **kwargs).arguments
            except TypeError as error:
                step = f"see help(lnre.{like.__name__})"
                raise InputError(f"{like.__name__}: {error}; {step}") from None
            return inner(keywords.pop(name), keywords)

        vars(public)["__signature__"] = signature
        public.__doc__ = with_parameters(like.__doc__ or "", settings)
        return public

    return decorate


class NamedKeywords(Generic[Keywords]):
    """Decorators that name a function's `**options`, for `help` and for type checkers.

    They follow two or three positional parameters, `self` included. Nothing is wrapped.
    """

    def __init__(self, settings: Callable[Keywords, Declared]) -> None:
        self._settings = cast(type[Declared], settings)

    def after_two(
        self, function: Callable[Concatenate[A, B, Others], Result]
    ) -> Callable[Concatenate[A, B, Keywords], Result]:
        return self._described(function)

    def after_three(
        self, function: Callable[Concatenate[A, B, C, Others], Result]
    ) -> Callable[Concatenate[A, B, C, Keywords], Result]:
        return self._described(function)

    def _described(self, function: Any) -> Any:
        signature = inspect.signature(function)
        positional = [p for p in signature.parameters.values() if p.kind < p.KEYWORD_ONLY]
        keywords = inspect.signature(self._settings).parameters.values()
        function.__signature__ = signature.replace(parameters=[*positional, *keywords])
        function.__doc__ = with_parameters(function.__doc__ or "", self._settings)
        return function


def with_parameters(docstring: str, settings: type[Declared]) -> str:
    """The docstring, which may end in Parameters of its own, and then those of `settings`."""
    lines = [inspect.cleandoc(docstring)]
    if "\nParameters\n" not in lines[0]:
        lines += ["", "Parameters", "----------"]
    for name in settings.options():
        text = settings.help_of(name)
        lines += [name, textwrap.indent(textwrap.fill(f"{text[0].upper()}{text[1:]}.", 92), "    ")]
    return "\n".join(lines).strip()
