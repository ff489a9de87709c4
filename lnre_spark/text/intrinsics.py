"""Machine operations that numba does not expose. Callers keep PADDING bytes after their data."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

PADDING = 64


def _load(context: Any, builder: Any, signature: Any, args: Any, kind: Any, size: int) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    if numba.config.BOUNDSCHECK:
        last = builder.add(args[1], args[1].type(size - 1))
        cgutils.do_boundscheck(context, builder, last, array.nitems)
    address = builder.bitcast(builder.gep(array.data, [args[1]]), kind.as_pointer())
    return builder.load(address, align=1)


@intrinsic
def eight_bytes(_: Any, data: Any, position: Any) -> Any:
    """`data[position : position + 8]` as one little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _load(context, builder, signature, args, ir.IntType(64), 8)

    return types.uint64(data, types.int64), generate


@intrinsic
def bytes_between(_: Any, data: Any, position: Any, low: Any, high: Any) -> Any:
    """A mask whose bit i says that `low <= data[position + i] <= high`, for 64 bytes at once."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), 64), None)

        def repeated(byte: Any) -> Any:
            first = builder.insert_element(vector(None), byte, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, zeros)

        block = _load(context, builder, signature, args, vector, 64)
        above_low = builder.sub(block, repeated(args[2]))
        inside = builder.icmp_unsigned("<=", above_low, repeated(builder.sub(args[3], args[2])))
        return builder.bitcast(inside, ir.IntType(64))

    return types.uint64(data, types.int64, types.uint8, types.uint8), generate


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The index of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate
