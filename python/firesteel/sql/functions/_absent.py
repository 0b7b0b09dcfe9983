"""PySpark's functions that firesteel lacks. Each can be imported, and raises when it is called."""

from collections.abc import Callable
from typing import Any, NoReturn

from firesteel._missing import unsupported

_FAMILIES = {
    "sketches": """
        count_min_sketch hll_sketch_agg hll_sketch_estimate hll_union hll_union_agg
        kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float kll_sketch_agg_bigint
        kll_sketch_agg_double kll_sketch_agg_float kll_sketch_get_n_bigint kll_sketch_get_n_double
        kll_sketch_get_n_float kll_sketch_get_quantile_bigint kll_sketch_get_quantile_double
        kll_sketch_get_quantile_float kll_sketch_get_rank_bigint kll_sketch_get_rank_double
        kll_sketch_get_rank_float kll_sketch_merge_bigint kll_sketch_merge_double
        kll_sketch_merge_float kll_sketch_to_string_bigint kll_sketch_to_string_double
        kll_sketch_to_string_float theta_difference theta_intersection theta_intersection_agg
        theta_sketch_agg theta_sketch_estimate theta_union theta_union_agg tuple_difference_double
        tuple_difference_integer tuple_difference_theta_double tuple_difference_theta_integer
        tuple_intersection_agg_double tuple_intersection_agg_integer tuple_intersection_double
        tuple_intersection_integer tuple_intersection_theta_double tuple_intersection_theta_integer
        tuple_sketch_agg_double tuple_sketch_agg_integer tuple_sketch_estimate_double
        tuple_sketch_estimate_integer tuple_sketch_summary_double tuple_sketch_summary_integer
        tuple_sketch_theta_double tuple_sketch_theta_integer tuple_union_agg_double
        tuple_union_agg_integer tuple_union_double tuple_union_integer tuple_union_theta_double
        tuple_union_theta_integer
    """,
    "the VARIANT type": """
        is_valid_variant is_variant_null parse_json schema_of_variant schema_of_variant_agg
        to_variant_object try_parse_json try_variant_array_append try_variant_get try_variant_insert
        try_variant_set variant_array_append variant_delete variant_get variant_insert variant_set
        variant_strip_nulls
    """,
    "XML": """
        from_xml schema_of_xml to_xml xpath xpath_boolean xpath_double xpath_float xpath_int
        xpath_long xpath_number xpath_short xpath_string
    """,
    "geospatial types": "st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid",
    "the TIME type": """
        current_time make_time time_diff time_from_micros time_from_millis time_from_seconds
        time_to_micros time_to_millis time_to_seconds time_trunc to_time try_to_time
    """,
    "nanosecond timestamps": "timestamp_nanos unix_nanos",
    "collations": "collate collation",
    "calls into Java": "java_method reflect try_reflect",
    "table functions written in Python": "arrow_udtf udtf",
    "partition transforms": "bucket days hours months years",
}

# The name of each function, and the feature that it belongs to.
ABSENT = {name: family for family, names in _FAMILIES.items() for name in names.split()}


def refusal(name: str) -> Callable[..., NoReturn]:
    """A function that raises the error that names the absent function `name`."""

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise unsupported(f"the function {name} ({ABSENT[name]})")

    refuse.__name__ = refuse.__qualname__ = name
    return refuse
