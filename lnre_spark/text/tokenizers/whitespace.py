"""The `whitespace` tokenizer: what n-gram toolkits do."""

import pyarrow as pa

from lnre_spark.text.tokenizers.splitter import NO_RULES, Chunks, Splitter


class Whitespace(Splitter):
    def cut(self, documents: pa.Array, sentences: bool) -> Chunks:
        return Chunks.of_text(documents, sentences, NO_RULES)

    def fingerprint(self) -> str:
        return "whitespace"


SPLITTER = Whitespace
