"""The OOV rate of the latest new text. It stands until there is other text or another list."""

import dataclasses
import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from lnre_spark.corpus.word_lists import listed_words
from lnre_spark.engine.frames import to_driver
from lnre_spark.store.manifest import Manifest
from lnre_spark.store.parts import StoredSlices
from lnre_spark.store.slice_counts import SliceCounts
from lnre_spark.store.stored import Store


class ListInUse(NamedTuple):
    """
    Attributes
    ----------
    entries
        As the user spelt them.
    is_replaced
        Whether this run writes a fresh list, which may take the place of this one.
    """

    entries: pa.Array
    is_replaced: bool


def list_digest(entries: pa.Array) -> str:
    ordered = entries.take(pc.sort_indices(entries)).cast(pa.large_string())
    whole = pa.LargeListArray.from_arrays([0, len(ordered)], ordered)
    joined = pc.binary_join(whole, pa.scalar("\n", ordered.type))
    return hashlib.sha256(joined[0].as_buffer()).hexdigest()


def oov_rate(
    stored: Store, in_use: ListInUse | None, fresh: pa.Array | None
) -> tuple[float | None, Manifest]:
    """The rate, and the store's manifest with what later runs need to know of these lists."""
    manifest, rate = stored.manifest, None
    own_lists = manifest.own_lists
    if fresh is not None:
        own_lists = list(dict.fromkeys([*own_lists, list_digest(fresh)]))
    oov = manifest.oov
    if in_use is not None and manifest.new_text is not None:
        digest = list_digest(in_use.entries)
        # A run that renews its own list would otherwise clear its alarm by being run twice.
        is_own = in_use.is_replaced and digest in own_lists
        if oov is None or not (digest == oov["list"] or is_own):
            oov = {"list": digest, "rate": _measure(stored, in_use.entries)}
        rate = oov["rate"]
    return rate, dataclasses.replace(manifest, oov=oov, own_lists=own_lists)


def _measure(stored: Store, entries: pa.Array) -> float:
    manifest = stored.manifest
    assert manifest.new_text is not None
    tokenizer = stored.list_tokenizer
    known = listed_words(entries.to_pylist(), "--vocab", tokenizer)
    respell = None
    if manifest.new_text_rules != manifest.rules:
        # Its words are spelt by earlier rules, as a list of that time is. A later list is not.
        known = pa.concat_arrays([known, entries])
        if tokenizer and manifest.oov and manifest.oov["list"]:
            respell = tokenizer.respell

    def count(counts: SliceCounts) -> Iterator[pa.RecordBatch]:
        words, _ = counts.words.with_values(tf=counts.words["tf"]).summed()
        spelt = words.words.take(words.ids[:, 0])
        is_known = pc.is_in(spelt, known)
        if respell:
            today = pa.array(list(map(respell, spelt.to_pylist())), spelt.type)
            is_known = pc.or_(is_known, pc.is_in(today, known))
        missed = np.where(is_known.to_numpy(zero_copy_only=False), 0, words["tf"])
        sums = [each.sum(keepdims=True) for each in (missed, words["tf"])]
        yield pa.record_batch(sums, ["missed", "tokens"])

    text = StoredSlices.named(stored.spark, stored.folder, manifest.new_text)
    rows = text.map(count, {}, "missed long, tokens long")
    missed, tokens = to_driver(rows.agg(F.sum("missed"), F.sum("tokens"))).columns
    return missed[0].as_py() / tokens[0].as_py()
