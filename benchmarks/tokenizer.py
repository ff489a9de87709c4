"""The `words` tokenizer without Spark: its speed, and its sentences beside ICU's.

python -m benchmarks.tokenizer speed
python -m benchmarks.tokenizer icu FOLDER  # NLTK's udhr2; needs icu4py
"""

import argparse
import functools
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import inputs
from benchmarks.harness import timed
from lnre_spark.text.encoder import Encoder, pieces
from lnre_spark.text.tokenizer import Tokenizer


def speed() -> None:
    for name in "beige_book", "ruslit_ru":
        batches = pq.read_table(inputs.shared(name), columns=["text"]).to_batches()
        texts = [piece["text"] for batch in batches for piece in pieces(batch)]
        for sentences in False, True:
            seconds, tokens = timed(functools.partial(_tokens, texts, sentences), runs=9)
            print(f"{name}, {sentences=}: {tokens / seconds / 1e6:.1f}M tokens a second")


def _tokens(texts: list[pa.Array], sentences: bool) -> int:
    encoder = Encoder(Tokenizer())
    return sum(len(encoder.encode(text, sentences=sentences).ids) for text in texts)


def beside_icu(folder: Path) -> None:
    """Sentences with a letter. ICU ends one at every line, so each line is a document to both."""
    from icu4py.breakers import SentenceBreaker

    encoder = Encoder(Tokenizer())
    counts = {}
    for path in sorted(folder.glob("*.txt")):
        text = path.read_text(encoding="utf-8")
        theirs = [part for part in SentenceBreaker(text, "und") if re.search(r"[^\W\d_]", part)]
        ours = encoder.encode(pa.array(text.splitlines()), sentences=True).sentences
        whole = encoder.encode(pa.array([text]), sentences=True).sentences
        if theirs:  # one file is empty
            counts[path.stem] = len(theirs), len(ours) - 1, len(whole) - 1
    print(f"{len(counts)} languages")
    for column, label in (1, "a line as a document"), (2, "a file as a document"):
        shares = {language: row[column] / row[0] for language, row in counts.items()}
        print(f"{label}:")
        print(f"  within 10% of ICU: {sum(abs(share - 1) <= 0.1 for share in shares.values())}")
        for low, high in (0, 0.6), (1.1, 99):
            listed = [
                f"{name} {share:.0%}" for name, share in shares.items() if low <= share < high
            ]
            print(f"  {low:.0%} to {high:.0%}: {len(listed)}: {', '.join(listed)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "icu"])
    parser.add_argument("folder", type=Path, nargs="?")
    arguments = parser.parse_args()
    if arguments.what == "speed":
        speed()
    else:
        beside_icu(arguments.folder)
