"""Vocabulary at other corpus sizes, with intervals."""

from lnre_spark.stats.forecast.table import forecast, text_needed

__all__ = ["forecast", "text_needed"]
