"""The default ranking's gain over plain frequency, beside that of the best tuned window or decay.

All are tuned and counted without the newest 5% of the tokens, and tried on it.
Run `python -m benchmarks.vocabulary_ranking [CORPUS...]`.
"""

import statistics
import sys

import lnre_spark as lnre
from benchmarks import harness, inputs
from lnre_spark.engine.session import embedded_session
from lnre_spark.vocabulary.intervals import change

SIZES = {
    "beige_book": 5_000,
    "un_debates": 10_000,
    "au_pm_transcripts": 20_000,
    "eltec_de": 30_000,
    "ruslit_ru": 30_000,
}
DRIFTING = list(SIZES)[:3]  # in the novels the recipes gain too little to divide by


def main() -> None:
    ratios = []
    with embedded_session() as spark:
        for name in sys.argv[1:] or SIZES:
            size, corpus = SIZES[name], lnre.Corpus.read(spark, inputs.shared(name))
            result = lnre.vocab(corpus, size=size)
            corpus.scratch.clear()
            trial = result.trial
            recipe = next(n for n, each in enumerate(trial.rankings) if each.name != "regression")
            missed = [trial.coverages[number].at(size)[0] for number in (0, recipe)]
            print(
                f"{name}, {size:,} words, {result.trial_text}\n"
                f"  plain frequency misses {trial.rate(size, -1).value:.3%}\n"
                f"  {trial.rankings[recipe]} saves {trial.gain(size, recipe)}\n"
                f"  the default ({trial.rankings[0].name}) saves {result.gain}\n"
                f"  the default against the recipe: {change(*missed)}",
                flush=True,
            )
            if name in DRIFTING:
                ratios.append(result.gain.value / trial.gain(size, recipe).value)
    if ratios:
        harness.verdict("mean gain over the recipe's", statistics.mean(ratios), at_least=1.1)


if __name__ == "__main__":
    main()
