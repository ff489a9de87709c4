"""Random folder trees, in which every way of counting must give the plain count."""

import collections
import random
import re

import pytest

import lnre_spark as lnre
from lnre_spark.formats.listing import list_files
from tests.formats.folders import json_lines, write

FOLDERS = ["", "", "year=2023", "year=2024/part=007", "raw/year=2024", "a b", "[1]", "é%20+", "x:y"]
STEMS = ["part", "news-10:00", "a b", "100%", "[x]*", "{a,b}", "é+", "k=v"]
SUFFIXES = [".parquet", ".jsonl", ".csv", ".txt"]


def content(suffix, texts):
    return {
        ".parquet": {"text": texts},
        ".jsonl": json_lines(*({"text": text} for text in texts)),
        ".csv": "\n".join(["text", *texts]),
        ".txt": " ".join(texts),
    }[suffix]


def grow(base, seed, files):
    """A corpus; the texts of each file that counts; and the files that call for a refusal."""
    chance, suffix, root = random.Random(seed), SUFFIXES[seed % 4], base / "corpus"
    counted, doubtful = {}, []

    def texts():
        return [" ".join(chance.choices("abcdefgh", k=4)) for _ in range(chance.randint(1, 3))]

    for number in range(files):
        folder, name = root / chance.choice(FOLDERS), f"{chance.choice(STEMS)}{number}{suffix}"
        counted[folder / name] = texts()
        write(folder / name, content(suffix, counted[folder / name]))
        stray = content(suffix, ["stray"])
        match chance.randrange(12):
            case 0:
                write(folder / "_temporary/0" / name, "half")
            case 1:
                write(folder / f".{name}.inprogress", stray)
                write(folder / "_SUCCESS", "")
            case 2:
                write(folder / "README.md", "stray")
            case 3:
                (root / f"link{number}{suffix}").symlink_to(folder / name)
            case 4:
                (folder / f"loop{number}").symlink_to(root)
            case 5:
                outside = base / f"outside{number}"
                counted[folder / f"in{number}" / name] = more = texts()
                write(outside / name, content(suffix, more))
                (folder / f"in{number}").symlink_to(outside)
            case 6:
                write(folder / f"out{number}/.lnre-output", f"vocab\tlist{suffix}\n")
                write(folder / f"out{number}/list{suffix}", stray)
                counted[folder / f"out{number}" / name] = more = texts()
                write(folder / f"out{number}" / name, content(suffix, more))
            case 7:
                write(folder / f"sink{number}/_spark_metadata/0", "v1\n")
                write(folder / f"sink{number}" / name, stray)
            case 8:
                ending = chance.choice([".bak", ".tmp", "~", ".2024-01-01"])
                doubtful.append(write(folder / f"{name}{ending}", stray))
    return root, counted, doubtful


def without_doubts(root, doubtful):
    """Remove what the refusals name, which must be the doubtful files and nothing else."""
    while doubtful:
        with pytest.raises(lnre.InputError, match="would not be counted") as caught:
            list_files(root)
        first = re.search("also holds (.*?)(, | and )", str(caught.value))[1]
        (named,) = (path for path in doubtful if path.name == first)
        doubtful.remove(named)
        named.unlink()


def test_the_listing_is_the_files_that_count(tmp_path):
    for seed in range(120):
        root, counted, doubtful = grow(tmp_path / str(seed), seed, files=1 + seed % 9)
        without_doubts(root, doubtful)
        assert [file.location for file in list_files(root).files] == sorted(map(str, counted)), seed


@pytest.mark.parametrize(
    ("seed", "files"),
    [(0, 40), *(pytest.param(n, f, marks=pytest.mark.slow) for n, f in [(1, 40), (2, 6), (3, 40)])],
)
def test_every_way_of_counting_agrees(spark, tmp_path, seed, files):
    root, counted, doubtful = grow(tmp_path, seed, files)
    without_doubts(root, doubtful)
    words = collections.Counter(" ".join(" ".join(texts) for texts in counted.values()).split())
    documents = len(counted) if SUFFIXES[seed % 4] == ".txt" else sum(map(len, counted.values()))
    expected = (words.total(), len(words), documents)

    corpus = lnre.Corpus.read(spark, root)
    assert {row.word: row.tf for row in corpus.word_counts().collect()} == words
    spectra = corpus.spectra()
    assert (spectra.token.N, spectra.token.V, spectra.documents) == expected
    for result in (lnre.profile(corpus), lnre.refresh(corpus, store=tmp_path / "store")):
        summary = result.summary()
        assert (summary["tokens"], summary["types"], summary["documents"]) == expected
