"""Small ids for the combinations of values in some columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


class Slices:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._ids: dict[tuple[object, ...], int] = {} if names else {(): 0}
        self._values: list[pa.Table] = []

    def __len__(self) -> int:
        return len(self._ids)

    def ids(self, batch: pa.RecordBatch) -> np.ndarray:
        """The slice of each row."""
        codes = np.zeros(len(batch), np.int64)
        if not self.names:
            return codes
        for name in self.names:
            encoded = batch.column(name).dictionary_encode(null_encoding="encode")
            codes = codes * len(encoded.dictionary) + encoded.indices.to_numpy()
            _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
        distinct = pa.Table.from_batches([batch]).select(self.names).take(firsts)
        known = len(self)
        keys = zip(*(column.to_pylist() for column in distinct.columns), strict=True)
        ids = np.array([self._ids.setdefault(key, len(self._ids)) for key in keys])
        if len(self) > known:
            self._values.append(distinct.filter(ids >= known))
        return ids[codes]

    def columns(self, ids: np.ndarray) -> list[pa.Array]:
        """The values of each slice in `ids`, a column per name."""
        if not self.names:
            return []
        self._values = [pa.concat_tables(self._values).combine_chunks()]
        return [column.chunk(0).take(ids) for column in self._values[0].columns]
