"""Stores and samples depend on xxhash64, so every engine must give the same."""

import random

import pyarrow as pa
from pyspark.sql import functions as F

from lnre_spark.engine.frames import from_driver, to_driver

P1, P2, P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
P4, P5, MASK = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5, 2**64 - 1


def turned(number, bits):
    number &= MASK
    return (number << bits | number >> 64 - bits) & MASK


def mixed(state, lane):
    return turned(state + lane * P2, 31) * P1 & MASK


def xxh64(data, seed):
    """By the algorithm's specification."""

    def number(at, size):
        return int.from_bytes(data[at : at + size], "little")

    at, state = len(data) // 32 * 32, seed + P5
    if at:
        lanes = [seed + P1 + P2, seed + P2, seed, seed - P1]
        for start in range(0, at, 8):
            lanes[start // 8 % 4] = mixed(lanes[start // 8 % 4], number(start, 8))
        state = sum(map(turned, lanes, (1, 7, 12, 18)))
        for lane in lanes:
            state = (state ^ mixed(0, lane)) * P1 + P4
    state += len(data)
    while at + 8 <= len(data):
        state, at = turned(state ^ mixed(0, number(at, 8)), 27) * P1 + P4, at + 8
    if at + 4 <= len(data):
        state, at = turned(state ^ number(at, 4) * P1, 23) * P2 + P3, at + 4
    for byte in data[at:]:
        state = turned(state ^ byte * P5, 11) * P1
    for shift, factor in ((33, P2), (29, P3), (32, 1)):
        state &= MASK
        state = (state ^ state >> shift) * factor
    return state


def plain_hash(value, seed=42):
    """Each item's hash seeds the next, and nulls are passed over."""
    if isinstance(value, list):
        for item in value:
            seed = plain_hash(item, seed)
        return seed
    if isinstance(value, int):
        return xxh64(value.to_bytes(8, "little", signed=True), seed)
    return seed if value is None else xxh64(value.encode(), seed)


def test_hashes_are_those_of_the_specification(spark):
    assert xxh64(b"", 0) == 0xEF46DB3751D8E999
    draw = random.Random(0)
    texts = ["".join(draw.choices("ab \n\0éЖ中😀", k=size % 90)) for size in range(600)] + [None]
    tokens = [draw.choices([*texts, None], k=size % 5) for size in range(600)] + [None]
    sentences = [draw.choices([*tokens, None], k=size % 4) for size in range(601)]
    numbers = [draw.randrange(-(2**63), 2**63) for _ in texts]
    table = pa.table({"text": texts, "tokens": tokens, "sentences": sentences, "number": numbers})
    hashed = [*([name] for name in table.column_names), ["number", "text"]]
    hashes = F.array(*(F.xxhash64(*names) for names in hashed)).alias("hashes")
    for row in to_driver(from_driver(spark, table).select("*", hashes)).to_pylist():
        expected = [plain_hash([row[name] for name in names]) for names in hashed]
        assert [each & MASK for each in row["hashes"]] == expected, row
