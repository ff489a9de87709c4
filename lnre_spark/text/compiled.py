"""Compile kernels once, and keep the machine code wherever the package is installed."""

import functools
import getpass
import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import numba


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A small helper that is compiled as part of each kernel that calls it."""
    return numba.njit(inline="always")(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """`numba.njit`, cached on disk."""
    root = _cache_root()
    if root is None or not os.path.exists(inspect.getfile(function)):  # numba needs a real file
        return numba.njit(function)
    # numba notices edits to a kernel's own file only, so the folder is named after all it calls.
    users_choice = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = os.path.join(root, _fingerprint(function.__module__))  # type: ignore[attr-defined]
    try:
        return numba.njit(cache=True)(function)
    finally:
        numba.config.CACHE_DIR = users_choice  # type: ignore[attr-defined]


@functools.cache
def _fingerprint(module_name: str) -> str:
    """A digest of a module's source and of the package's modules that it imports from."""
    source = inspect.getsource(sys.modules[module_name])
    imported = [
        line.split()[1] for line in source.splitlines() if line.startswith("from lnre_spark.")
    ]
    parts = [source, *(_fingerprint(name) for name in imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


@functools.cache
def _cache_root() -> str | None:
    """The first folder that this user alone can write: cached code is run without a check."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for parent in filter(None, (os.environ.get("NUMBA_CACHE_DIR"), home, tempfile.gettempdir())):
        folder = os.path.join(parent, f"lnre-spark-{user}")
        try:
            os.makedirs(folder, mode=0o700, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK) and (os.name == "nt" or os.lstat(folder).st_uid == user):
            return folder
    return None
