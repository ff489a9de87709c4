"""What the search for copies needs of a corpus that has counts but no text."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from pyspark.sql import Column

from lnre_spark.corpus.corpus import Corpus

SLICE_KEY = "slice_key"  # a number for the documents whose counts can only be left out together


class CountedCorpus(Corpus, ABC):
    @property
    @abstractmethod
    def has_fingerprints(self) -> bool: ...

    @property
    @abstractmethod
    def files(self) -> list[str]:
        """The paths of those that were counted."""

    @abstractmethod
    def slices_of_files(self, files: Collection[str], where: Column) -> list[int]:
        """The `SLICE_KEY` of each."""

    @abstractmethod
    def with_copies(self, slices: Collection[int]) -> "CountedCorpus":
        """This corpus with `IS_COPY`, which is true of these slices."""
