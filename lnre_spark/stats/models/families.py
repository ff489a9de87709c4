"""The models by name."""

from lnre_spark.errors import InputError
from lnre_spark.stats.models.base import Model
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.lognormal import Lognormal
from lnre_spark.stats.models.zipf_mandelbrot import FZM, ZM

FAMILIES: dict[str, type[Model]] = {model.name: model for model in (ZM, FZM, GIGP, Lognormal)}


def family_named(name: str) -> type[Model]:
    if not isinstance(name, str) or name.lower() not in FAMILIES:
        raise InputError(f"unknown model {name!r}; choose from {', '.join(FAMILIES)}")
    return FAMILIES[name.lower()]
