"""What a change did to the vocabulary, from each word's `tf_before` and `tf_new`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lnre_spark.engine.blocks import Tables
from lnre_spark.engine.partitions import Message
from lnre_spark.engine.summaries import highest
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.manifest import Manifest
from lnre_spark.text.tables.grams import Grams

LISTED = 1000
SIGNIFICANT_G2 = 15.13  # p < 0.0001 for one word
MERGES = {
    "new": highest("tf_new", LISTED),
    "rising": highest("G2", LISTED),
    "falling": highest("G2", LISTED),
}
SCHEMA = pa.schema(
    {
        "change": pa.string(),
        "word": pa.string(),
        **dict.fromkeys(("tf_before", "tf_new"), pa.int64()),
        **dict.fromkeys(("per_million_before", "per_million_new", "G2"), pa.float64()),
    }
)


def read_changes(folder: StoreFolder, manifest: Manifest) -> pa.Table:
    """Those that the latest new text brought."""
    return folder.read_table(manifest.changes) if manifest.changes else SCHEMA.empty_table()


class WithNewText(NamedTuple):
    """Of the new text with all earlier text, given the tokens of each."""

    tokens_before: int
    new_tokens: int

    def candidates(self, words: Grams) -> Iterator[Message]:
        """Those of `words` that may be listed, for the tables in `MERGES`."""
        if not (self.tokens_before and self.new_tokens):
            return
        # Most words are rare and absent from the new text: their G2 is tf_before times this.
        g2_per_token = 2 * np.log1p(self.new_tokens / self.tokens_before)
        is_frequent = words["tf_before"] > SIGNIFICANT_G2 / g2_per_token
        words = words.where((words["tf_new"] > 0) | is_frequent)
        before, new = words["tf_before"], words["tf_new"]
        words = words.with_values(tf_before=before, tf_new=new, G2=self._g2(before, new))
        has_moved = (before > 0) & (words["G2"] > SIGNIFICANT_G2)
        has_risen = new / self.new_tokens > before / self.tokens_before
        kinds = {
            "new": before == 0,
            "rising": has_moved & has_risen,
            "falling": has_moved & ~has_risen,
        }
        for kind, rows in kinds.items():
            if rows.any():
                yield Message(kind, 0, MERGES[kind](words.where(rows)))

    def table(self, found: Tables) -> pa.Table:
        """From the merged `candidates`: at most `LISTED` rows of each kind, the strongest first."""
        tables = [SCHEMA.empty_table()]
        for kind in filter(found.__contains__, MERGES):
            words = found[kind]
            before, new = words["tf_before"], words["tf_new"]
            rates = 1e6 * before / self.tokens_before, 1e6 * new / self.new_tokens
            columns = [[kind] * len(words), words.names(escaped=False), before, new, *rates]
            tables.append(pa.table([*columns, words["G2"]], SCHEMA.names).cast(SCHEMA))
        return pa.concat_tables(tables)

    def _g2(self, before: np.ndarray, new: np.ndarray) -> np.ndarray:
        r"""The log-likelihood ratio over the two texts t, of N tokens, where a word has tf f.

        .. math:: G^2 = 2 \sum_t f_t \ln \frac{f_t / N_t}{\sum f / \sum N}
        """
        pooled = (before + new) / (self.tokens_before + self.new_tokens)
        of_before, of_new = (
            tf * np.log(np.maximum(tf, 1) / tokens / pooled)
            for tf, tokens in ((before, self.tokens_before), (new, self.new_tokens))
        )
        return 2 * (of_before + of_new)
