"""The SQL functions that users may call on Sail, where some silently give other values."""

import re

# The tests hold each of these to Spark's results.
COMPARED = frozenset(
    """
    abs add_months aggregate array array_append array_compact array_contains array_distinct
    array_intersect array_join array_max array_min array_position array_prepend array_remove
    array_repeat array_size array_sort array_union arrays_overlap ascii avg base64 bigint binary
    bit_length boolean bround btrim cardinality cast ceil ceiling char char_length character_length
    chr coalesce concat concat_ws contains conv convert_timezone count crc32 current_date
    current_timestamp date date_add date_diff date_format date_from_unix_date date_part date_sub
    date_trunc dateadd datediff datepart day dayname dayofmonth dayofweek dayofyear decimal decode
    double element_at elt encode endswith exists exp extract filter find_in_set flatten float floor
    forall format_number format_string from_json from_unixtime from_utc_timestamp get
    get_json_object greatest hash hex hour if ifnull ilike instr int isnan isnotnull isnull
    json_array_length json_object_keys last_day lcase least left len length levenshtein like ln
    locate log10 log2 lower lpad ltrim make_date make_timestamp map map_contains_key map_keys
    map_values max md5 min minute mod month monthname months_between named_struct nanvl next_day now
    nullif nvl nvl2 octet_length overlay parse_url pmod position pow power quarter regexp
    regexp_count regexp_extract regexp_extract_all regexp_instr regexp_like regexp_replace
    regexp_substr repeat replace reverse right rlike round rpad rtrim second sequence sha sha1 sha2
    shiftleft shiftright sign size slice smallint sort_array soundex space split split_part sqrt
    startswith str_to_map string struct substr substring substring_index sum timestamp
    timestamp_micros timestamp_millis timestamp_seconds tinyint to_date to_json to_timestamp
    to_unix_timestamp to_utc_timestamp transform translate trim trunc try_cast try_divide
    try_element_at try_to_timestamp typeof ucase unbase64 unhex unix_date unix_micros unix_millis
    unix_seconds unix_timestamp upper url_decode url_encode weekday weekofyear when width_bucket
    xxhash64 year
    """.split()  # noqa: SIM905
)
# The calls of them that differ all the same.
DIFFERING = re.compile(
    r"(extract|date_?part)\(\W*(dow|dayofweek)\b|format_string\([^)]*%[^a-z]*[efg]"
    r"|get_json_object\(.*\*|parse_url\(",
    re.IGNORECASE | re.DOTALL,
)

# Given Sail's text `t` of a double, Java's: that has an exponent below 0.001 and from 1.0E7.
_DIGITS = "btrim(regexp_replace(t, 'e.*|[-.]', ''), '0')"
_EXPONENT = """CASE WHEN contains(t, 'e') THEN substring_index(t, 'e', -1)
    WHEN t RLIKE '^-?0' THEN string(-1 - length(regexp_extract(t, '[.](0*)', 1)))
    ELSE string(length(regexp_extract(t, '([0-9]+)', 1)) - 1) END"""
_DOUBLE = f"""if(t RLIKE 'e|^-?([0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]|0[.]000)', concat(
    if(t LIKE '-%', '-', ''), left({_DIGITS}, 1), '.',
    if(length({_DIGITS}) > 1, substring({_DIGITS}, 2), '0'), 'E', {_EXPONENT}), t)"""
_STRING = f"""CASE WHEN typeof({{0}}) IN ('double', 'float')
    THEN transform(array(string({{0}})), t -> {_DOUBLE})[0]
    WHEN typeof({{0}}) LIKE 'timestamp%'
    THEN transform(array(string({{0}})), t -> concat(left(t, 10), ' ', substring(t, 12, 8),
        regexp_extract(t, '([.][0-9]*[1-9])', 1)))[0]
    ELSE string({{0}}) END"""
_DATE = """CASE WHEN typeof({0}) = 'string'
    THEN date(regexp_replace(trim(string({0})), '[T ].*', '')) ELSE date({0}) END"""
_SUBSTRING = "substring({0}, {1}, if({1} < 0, greatest({2} + least(length({0}) + {1}, 0), 0), {2}))"
_HOST = r"^(?:[A-Za-z0-9+.-]+:)?//(?:[^/?#@]*@)?([A-Za-z0-9.-]+|\\[.*?\\])(?::[0-9]*)?(?:[/?#]|$)"
HOST_OF_URL = f"nullif(regexp_extract({{0}}, '{_HOST}', 1), '')"
# By a function's name and number of arguments, what gives Spark's result.
REWRITTEN = {
    ("array_contains", 2): "exists({0}, item -> item = {1})",
    ("date", 1): _DATE,
    ("isnan", 1): "coalesce(isnan({0}), false)",
    ("left", 2): "left({0}, if({1} < 0, 0, {1}))",
    ("nvl2", 3): "if({0} IS NOT NULL, {1}, {2})",
    ("right", 2): "right({0}, if({1} < 0, 0, {1}))",
    ("slice", 3): "slice({0}, {1}, if(size({0}) + {1} < 0, 0, {2}))",
    ("string", 1): _STRING,
    ("substr", 3): _SUBSTRING,
    ("substring", 3): _SUBSTRING,
    ("timestamp", 1): "cast({0} AS timestamp)",
    ("timestamp_seconds", 1): "cast({0} AS timestamp)",
    ("to_date", 1): _DATE,
    ("to_timestamp", 1): "cast({0} AS timestamp)",
    ("try_to_timestamp", 1): "try_cast({0} AS timestamp)",
    ("unix_seconds", 1): "((unix_micros({0}) - pmod(unix_micros({0}), 1000000)) div 1000000)",
    ("weekday", 1): "(dayofweek({0}) + 5) % 7",
}
