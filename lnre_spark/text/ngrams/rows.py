"""Kernels on tables of word ids. Rows are compared whole, so no vocabulary is too large."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lnre_spark.text.compiled import kernel

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_AHEAD = 16


def _typed_prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, number(1), number(3), number(1)])
        return context.get_dummy_value()

    return types.void(array, index), generate


_prefetch: Any = intrinsic(_typed_prefetch)


def number_rows(ids: np.ndarray, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of `ids[:, first:last]` in order of first sight, and which each row is."""
    # A tuple's length is known when compiling, so the loops over columns are unrolled.
    return _number_rows(ids, tuple(range(first, last)))


@kernel
def _number_rows(ids: np.ndarray, columns: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    size, width, first = len(ids), len(columns), columns[0]
    tags = np.zeros(size + _AHEAD, np.uint32)
    for row in range(size):
        mixed = np.uint64(0)
        for column in range(width):
            mixed = (mixed + np.uint64(ids[row, np.uint64(first + column)])) * _MIXER
            mixed ^= mixed >> _HALF
        tags[row] = mixed * _MIXER >> _HALF

    capacity = np.uint64(size + size // 2 + 1)
    slots = np.zeros(capacity, np.uint64)  # a tag, then the row's number plus one
    distinct = np.empty((size, width), np.int32)
    numbers = np.empty(size, np.int32)
    count = 0
    for row in range(size):
        _prefetch(slots, np.uint64(tags[row + _AHEAD]) * capacity >> _HALF)
        tag = np.uint64(tags[row])
        slot = tag * capacity >> _HALF
        while True:
            entry = slots[slot]
            if entry == 0:
                for column in range(width):
                    distinct[np.uint64(count), column] = ids[row, np.uint64(first + column)]
                numbers[row] = count
                count += 1
                slots[slot] = tag << _HALF | np.uint64(count)
                break
            if entry >> _HALF == tag:
                number = np.uint64(np.uint32(entry)) - np.uint64(1)
                differences = 0
                for column in range(width):
                    differences |= distinct[number, column] ^ ids[row, np.uint64(first + column)]
                if differences == 0:
                    numbers[row] = number
                    break
            slot += np.uint64(1)
            if slot == capacity:
                slot = np.uint64(0)
    return distinct[:count], numbers


@kernel
def sum_by(groups: np.ndarray, values: np.ndarray, totals: np.ndarray) -> None:
    for row in range(len(groups)):
        totals[np.uint32(groups[row])] += values[row]


@kernel
def rename(ids: np.ndarray, names: np.ndarray, out: np.ndarray) -> None:
    """`out[:] = names[ids]`, without widening the ids first."""
    for position in range(len(ids)):
        out[position] = names[np.uint32(ids[position])]


@kernel
def take_rows(ids: np.ndarray, rows: np.ndarray) -> np.ndarray:
    taken = np.empty((len(rows), ids.shape[1]), np.int32)
    for row in range(len(rows)):
        for column in range(ids.shape[1]):
            taken[row, column] = ids[np.uint64(rows[row]), column]
    return taken


@kernel
def order_by_bucket(buckets: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A counting sort, given where each bucket starts."""
    places = starts.copy()
    order = np.empty(len(buckets), np.int64)
    for row in range(len(buckets)):
        order[places[buckets[row]]] = row
        places[buckets[row]] += 1
    return order
