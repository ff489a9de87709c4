"""Vocabulary at other corpus sizes, with intervals."""

from lnre_spark.models.forecast.table import forecast, text_needed

__all__ = ["forecast", "text_needed"]
