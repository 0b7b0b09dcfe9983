//! Aggregates that pick one of the values.

use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    macro_rules! chosen {
        (|$kept:ident, $new:ident| $better:expr) => {
            fold!(Value; call;
                add |$kept, $new: Value| if $kept.is_null() || $better { *$kept = $new };
                merge |$kept, $new: Value| if $kept.is_null() || $better { *$kept = $new };
                value |kept| kept.clone())
        };
    }
    vec![
        sql("min(whole)", "_least_integer($0)"),
        sql("min(floating)", "_least_float($0)"),
        aggregate("min(O) -> $0?", chosen!(|kept, new| new < *kept)),
        sql("max(whole)", "_greatest_integer($0)"),
        sql("max(floating)", "_greatest_float($0)"),
        aggregate("max(O) -> $0?", chosen!(|kept, new| new > *kept)),
        aggregate("_first(any) -> $0?", chosen!(|kept, new| false)),
        aggregate("_last(any) -> $0?", chosen!(|kept, new| true)),
        // Inside a struct, a null counts as a value.
        sql("first first_value any_value(any, const boolean = false)", "if($1, _first($0), _first(struct($0 as v)).v)")
            .shown("{name}({0})"),
        sql("last last_value(any, const boolean = false)", "if($1, _last($0), _last(struct($0 as v)).v)")
            .shown("{name}({0})"),
        aggregate("_least_pair(struct) -> $0?", chosen!(|kept, new| new.items()[0] <= kept.items()[0])),
        aggregate("_greatest_pair(struct) -> $0?", chosen!(|kept, new| new.items()[0] >= kept.items()[0])),
        sql("_ranked(any, O)", "if(isnull($1), null, struct($1 as rank, $0 as v))"),
        sql("min_by(any, O)", "_least_pair(_ranked($0, $1)).v"),
        sql("max_by(any, O)", "_greatest_pair(_ranked($0, $1)).v"),
        sql("min_by(any, O, const int)", "slice(_sort_by_first(collect_list(_ranked($0, $1)), true), 1, $2).v"),
        sql("max_by(any, O, const int)", "slice(_sort_by_first(collect_list(_ranked($0, $1)), false), 1, $2).v"),
        scalar(
            "_sort_by_first(array, boolean) -> $0?",
            rows!(|pairs: Vec<Value>, ascending: bool| {
                let mut pairs = pairs;
                pairs.sort_by(|left, right| {
                    if ascending {
                        left.items()[0].cmp(&right.items()[0])
                    } else {
                        right.items()[0].cmp(&left.items()[0])
                    }
                });
                Some(pairs).filter(|pairs| !pairs.is_empty())
            }),
        ),
    ]
}
