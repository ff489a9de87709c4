"""Which embedded engine this install can start, and how to get the other."""

import functools
import importlib.metadata
import importlib.util
import shlex
import sys

from lnre_spark.engine import ports
from lnre_spark.errors import InputError

ENGINES = ("sail", "spark")
# Sail can be silently wrong, so it runs only in the minor versions that the extra `local` pins.
SAIL, CLIENT = "0.7.2", "4.2.1"

_PIP = f"{shlex.quote(sys.executable)} -m pip"
_GET_SAIL = f"{_PIP} install pysail=={SAIL} pyspark-client=={CLIENT}"
_GET_SPARK = f"{_PIP} install pyspark"


def chosen_engine(wanted: str | None = None) -> str:
    """Sail where it is usable, else Spark. An engine that is `wanted` must be usable."""
    if wanted not in (None, *ENGINES):
        raise InputError(f"--engine {wanted!r} is unknown; use sail or spark")
    if _version("pyspark") and _version("pyspark-client"):
        raise InputError(
            "the extras local and spark are both installed, and their packages pyspark-client and "
            f"pyspark overwrite each other; run `{_PIP} uninstall -y pyspark pyspark-client`, then "
            f"`{_GET_SAIL}` for Sail or `{_GET_SPARK}` for Spark"
        )
    if importlib.util.find_spec("pyspark") is None:
        raise InputError(no_pyspark("counting"))
    obstacle = _obstacle_to_sail()
    if wanted != "spark" and obstacle is None:
        return "sail"
    if wanted != "sail" and not has_client_only():
        return "spark"
    if wanted == "spark" or obstacle is None:
        raise InputError(f"Apache Spark is not installed; {way_to_spark()}")
    raise InputError(obstacle)


def no_pyspark(what: str) -> str:
    return (
        f"{what} needs pyspark; install it with `{_GET_SAIL}`, or, for Apache Spark and Java, "
        f"with `{_GET_SPARK}`"
    )


def way_to_spark() -> str:
    if not has_client_only():
        return "to use Spark, run again with --engine spark"
    return (
        f"to use Spark, which needs Java 17, run `{_PIP} uninstall -y pyspark-client && "
        f"{_GET_SPARK}` and then run again with --engine spark"
    )


def has_client_only() -> bool:
    """Whether the module pyspark is that of Spark Connect's client, which cannot start a JVM."""
    return bool(_version("pyspark-client"))


def _obstacle_to_sail() -> str | None:
    if not ports.can_be_closed():
        return port_stays_open()
    client = _version("pyspark-client") or _version("pyspark")
    is_tested = _is_like(_version("pysail"), SAIL) and _is_like(client, CLIENT)
    if is_tested and _version("grpcio"):
        return None
    step = f"{_PIP} uninstall -y pyspark && {_GET_SAIL}" if _version("pyspark") else _GET_SAIL
    return f"Sail needs pysail {SAIL} and pyspark-client {CLIENT}; install them with `{step}`"


def port_stays_open() -> str:
    return (
        "Sail's port cannot be closed on this system, and would let its other users run code as "
        f"you; {way_to_spark()}"
    )


@functools.cache
def _version(package: str) -> str:
    """Empty if it is not installed."""
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""


def _is_like(version: str, tested: str) -> bool:
    return version.split(".")[:2] == tested.split(".")[:2]
