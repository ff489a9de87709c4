from lnre_spark.store.merging import parts_to_merge
from lnre_spark.store.units import Unit


def unit(part, rows, live=True):
    return Unit(0, "", "", "", part, rows, live)


def test_a_thousand_runs_leave_few_parts_and_rewrite_little():
    parts, rewritten = {"first": 10**8}, 0
    for day in range(1000):
        parts[f"day {day}"] = 10**5 + 997 * (day % 50)
        if chosen := parts_to_merge(unit(*each) for each in parts.items()):
            parts[f"merged {day}"] = rows = sum(parts.pop(part) for part in chosen)
            rewritten += rows
        assert len(parts) <= 25
    assert "first" in parts
    assert rewritten < 4 * (sum(parts.values()) - 10**8)


def test_a_part_is_rewritten_once_most_of_it_is_dead():
    units = [
        unit("a", 5),
        unit("a", 6, False),
        unit("b", 5),
        unit("b", 5, False),
        unit("c", 1, False),
    ]
    assert parts_to_merge(units) == {"a"}
