"""Compile kernels once, and keep the machine code however the package was installed.

This is the one module that uses private names of numba: `_nrt` and `numba.core`.
"""

import contextlib
import functools
import getpass
import hashlib
import inspect
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import cgutils, event

_COMPILING = "Compiling the code that this job needs, which happens once per install"


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """`numba.njit`, cached on disk. Other threads run meanwhile."""
    return _cached(function, nogil=True)


def lean_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that makes no arrays, and so is spared their costly reference counting."""
    return _cached(function, nogil=True, _nrt=False)


def python_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that calls back into Python, and so needs the interpreter's lock."""
    return _cached(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A small helper that is compiled as part of each kernel that calls it."""
    return numba.njit(inline="always")(function)


def check_index(context: Any, builder: Any, index: Any, length: Any) -> None:
    """In an intrinsic, generate the check that NUMBA_BOUNDSCHECK asks for."""
    if numba.config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, index, length)


def _cached(function: Callable[..., Any], **options: bool) -> Callable[..., Any]:
    home = cache_home(function.__module__)
    if home is not None:
        function.__code__ = function.__code__.replace(co_filename=str(home))
    return numba.njit(cache=home is not None, **options)(function)


class _Notice(event.Listener):
    """Says so once, when a kernel is not in the cache."""

    is_given = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        is_kernel = isinstance(started.data["dispatcher"], numba.core.registry.CPUDispatcher)
        if is_kernel and module.startswith("lnre_spark.") and not self.is_given:
            self.is_given = True
            logging.getLogger("lnre_spark.progress").warning(_COMPILING)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())


@functools.cache
def cache_home(module_name: str) -> Path | None:
    """A copy of the module's source, beside which numba keeps the compiled code.

    The original may be read-only, in a zip, or unpacked to a new path for every Spark application.
    numba also misses changes to other files, so the copy is named after all that it imports.
    """
    if (root := _cache_root()) is None:
        return None
    copy = root / _fingerprint(module_name) / f"{module_name.rpartition('.')[2]}.py"
    if not copy.exists():
        with contextlib.suppress(OSError):  # another worker may be first
            copy.parent.mkdir(exist_ok=True)
            with copy.open("x", encoding="utf-8") as file:
                file.write(inspect.getsource(sys.modules[module_name]))
    return copy if copy.exists() else None


@functools.cache
def _fingerprint(module_name: str) -> str:
    source = inspect.getsource(sys.modules[module_name])
    imported = [
        line.split()[1] for line in source.splitlines() if line.startswith("from lnre_spark.")
    ]
    checked = str(bool(numba.config.BOUNDSCHECK))
    parts = [numba.__version__, checked, module_name, source, *map(_fingerprint, imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


@functools.cache
def _cache_root() -> Path | None:
    """The first folder that this user alone can write: cached code is run without a check."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for parent in filter(None, (os.environ.get("NUMBA_CACHE_DIR"), home, tempfile.gettempdir())):
        folder = Path(parent, f"lnre-spark-{user}")
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if os.access(folder, os.W_OK) and (os.name == "nt" or folder.lstat().st_uid == user):
                return folder
    return None
