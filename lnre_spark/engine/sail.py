"""Sail: a Spark Connect server inside this process, which needs no Java."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from lnre_spark.engine import machine, ports
from lnre_spark.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_NEVER = 2**31 - 1
_CHANNEL = [
    ("grpc.client_idle_timeout_ms", _NEVER),  # with the port closed, there is no reconnecting
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", _NEVER),
]
_FOLDERS: weakref.WeakKeyDictionary[SparkSession, str] = weakref.WeakKeyDictionary()


def is_installed() -> bool:
    return importlib.util.find_spec("pysail") is not None


def is_sail(spark: SparkSession) -> bool:
    return spark in _FOLDERS


def private_folder(spark: SparkSession) -> str:
    """For temporary files. It ends with the session."""
    return _FOLDERS[spark]


@contextlib.contextmanager
def sail_session(**settings: str) -> Iterator[SparkSession]:
    """Start Sail for this process alone, and leave no file behind."""
    from pysail.spark import SparkConnectServer
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession

    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="lnre-"))
        with _environment(_server_settings(folder)):
            server = SparkConnectServer("127.0.0.1", 0)
            server.start()
        stack.callback(server.stop)
        address = server.listening_address
        channel = DefaultChannelBuilder(f"sc://{address[0]}:{address[1]}", _CHANNEL)
        spark = SparkSession.builder.channelBuilder(channel).create()
        stack.callback(spark.stop)
        spark.client.set_retry_policies([])
        spark.conf.set("spark.default.parallelism", str(machine.cores()))  # this connects
        if not ports.stop_listening(address):
            raise InputError("Sail's port cannot be closed on this system; use --engine spark")
        for name, value in (_session_settings(folder) | settings).items():
            spark.conf.set(name, value)
        ports.hang_up_on_others(address)
        _FOLDERS[spark] = folder
        yield spark


def _server_settings(folder: str) -> dict[str, str]:
    return {
        "RUST_LOG": "warn" if os.environ.get("LNRE_DEBUG") else "off",
        "SAIL_EXECUTION__BATCH_SIZE": "256",  # a row may be a book, or a block
        "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(machine.cores()),
        "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": f'["{folder}"]',
        "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(_NEVER),
    }


def _session_settings(folder: str) -> dict[str, str]:
    return {
        "spark.sql.session.timeZone": "UTC",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
    }


@contextlib.contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    """Sail takes its settings from there alone. The user's own stand."""
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
