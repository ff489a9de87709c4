"""Users' word lists, spelt as a corpus's own words are."""

import os
from collections.abc import Iterable

import pyarrow as pa

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.stats.frequency.word_lists import read_vocabulary
from lnre_spark.text.ngrams.markers import RESERVED
from lnre_spark.text.tokenizer import Tokenizer

Vocabulary = Location | Iterable[str]

MOST_WORDS = 10_000_000  # the driver holds a list


def listed_words(
    words: Vocabulary, option: str, tokenizer: Tokenizer | None, encoding: str = "utf-8"
) -> pa.Array:
    """The distinct words of a file or a list, in order. Ready tokens have no `tokenizer`."""
    if isinstance(words, str | os.PathLike):
        words = read_vocabulary(words, encoding)
    kept = [word for word in dict.fromkeys(words) if word and word not in RESERVED]
    if not kept:
        raise InputError(f"{option} holds no words; give one word a line")
    if len(kept) > MOST_WORDS:
        raise InputError(f"{option} holds {len(kept):,} words; keep at most {MOST_WORDS:,}")
    return pa.array(kept, pa.large_string())
