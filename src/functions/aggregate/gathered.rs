//! Aggregates that gather the values, or a tally or sketch of them, and what is worked out from that.

use indexmap::IndexMap;

use crate::functions::hashes::xxhash;
use crate::functions::prelude::*;

const BITMAP_BYTES: usize = 4096;

type Tally = IndexMap<Value, i64, foldhash::fast::RandomState>;

pub fn entries() -> Vec<Entry> {
    vec![
        aggregate(
            "collect_list array_agg(any) -> !",
            fold!(Vec<Value>; call;
            add |items, item: Value| items.push(item);
            merge |items, more: Vec<Value>| items.extend(more);
            value |items| items.clone()),
        )
        .typed(|call| Ok(DataType::array(call.types[0].clone(), false)))
        .shown("collect_list({})"),
        aggregate(
            "_tally(any, bigint) -> !",
            fold!(Tally; call;
            add |tally, item: Value, count: i64| add_count(tally, item, count)?;
            merge |tally, pairs: Vec<Value>| add_pairs(tally, &pairs)?;
            value |tally| pairs_of(tally)),
        )
        .typed(|call| Ok(DataType::map(call.types[0].clone(), DataType::Long, false))),
        sql("collect_set(O)", "map_keys(_tally($0, 1))")
            .typed(|call| Ok(DataType::array(call.types[0].clone(), false))),
        sql("collect_union(array<O>)", "array_compact(array_distinct(flatten(collect_list($0))))"),
        sql(
            "listagg string_agg(string, string = null)",
            "if(count($0) = 0, null, array_join(collect_list($0), coalesce($1, '')))",
        ),
        sql("listagg string_agg(binary, binary = null)", "_join_bytes(collect_list($0), $1)"),
        scalar(
            "_join_bytes(array, binary) -> binary?",
            rows!(|parts: Vec<Value>, between: Option<&[u8]>| {
                let bytes = |part| if let Value::Bytes(bytes) = part { Some(bytes) } else { None };
                let parts: Vec<_> = parts.into_iter().filter_map(bytes).collect();
                (!parts.is_empty()).then(|| parts.join(between.unwrap_or_default()))
            }),
        ),
        sql("mode(O)", "_commonest(_tally($0, 1))"),
        sql("mode(O, const boolean)", "mode($0)"),
        scalar(
            "_commonest(map) -> ?",
            rows!(|pairs: Vec<Value>| {
                pairs.iter().min_by_key(|pair| (-count_of(pair), &pair.items()[0])).map(|pair| pair.items()[0].clone())
            }),
        )
        .typed(|call| Ok(call.types[0].element().fields()[0].data_type.clone())),
        sql("percentile(double, const double, bigint = 1)", "_interpolated(_tally($0, $2), array($1))[0]"),
        sql("percentile(double, const array<double>, bigint = 1)", "_interpolated(_tally($0, $2), $1)"),
        sql("median(double)", "percentile($0, 0.5)"),
        sql("percentile_cont(const double, double, const boolean)", "percentile($1, if($2, 1 - $0, $0))")
            .shown("{name}({0}) WITHIN GROUP (ORDER BY {1})"),
        sql(
            "percentile_disc(const double, double, const boolean)",
            "if($2, -percentile_approx(-$1, $0), percentile_approx($1, $0))",
        )
        .shown("{name}({0}) WITHIN GROUP (ORDER BY {1})"),
        scalar(
            "_interpolated(map, array<double>) -> ?",
            rows!(|pairs: Vec<Value>, shares: Vec<Value>| {
                quantiles(pairs, &shares, |share, total, at| {
                    let position = share * (total - 1) as f64;
                    let (low, high) = (position.floor(), position.ceil());
                    let [below, above] = [low, high].map(|rank| at(rank as i64).float().unwrap_or_default());
                    if below == above { below } else { (high - position) * below + (position - low) * above }.into()
                })
            }),
        )
        .typed(|call| check_shares(call).map(|()| DataType::array(DataType::Double, false))),
        // The answer is exact, which is within any accuracy that is asked for.
        sql(
            "percentile_approx approx_percentile(measure, const double, const bigint = 10000)",
            "_nearest_ranks(_tally($0, 1), array($1))[0]",
        ),
        sql(
            "percentile_approx approx_percentile(measure, const array<double>, const bigint = 10000)",
            "_nearest_ranks(_tally($0, 1), $1)",
        ),
        scalar(
            "_nearest_ranks(map, array<double>) -> ?",
            rows!(|pairs: Vec<Value>, shares: Vec<Value>| {
                quantiles(pairs, &shares, |share, total, at| at(((share * total as f64).ceil() as i64 - 1).max(0)))
            }),
        )
        .typed(|call| {
            check_shares(call).map(|()| DataType::array(call.types[0].element().fields()[0].data_type.clone(), false))
        }),
        sql("approx_count_distinct(any, const double = 0.05)", "_cardinality(_registers($0, $1))").shown("{name}({0})"),
        aggregate(
            "_registers(any, double) -> binary!",
            fold!(Vec<u8>; call;
            add |registers, item: Value, error: f64| observe(registers, xxhash(&item, &call.types[0]), error)?;
            merge |registers, other: &[u8]| combine(registers, other, other.len(), u8::max);
            value |registers| Value::Bytes(registers.clone())),
        ),
        scalar("_cardinality(binary) -> bigint!", rows!(|registers: &[u8]| cardinality(registers))),
        aggregate(
            "bitmap_construct_agg(bigint) -> binary!",
            fold!(Vec<u8>; call;
            add |bits, at: i64| {
                bits.resize(BITMAP_BYTES, 0);
                let byte = usize::try_from(at).ok().and_then(|at| bits.get_mut(at / 8));
                *byte.ok_or_else(|| no_bit(at))? |= 1 << (at % 8)
            };
            merge |bits, other: &[u8]| combine(bits, other, BITMAP_BYTES, |left, right| left | right);
            value |bits| bitmap(bits, 0)),
        ),
        aggregate(
            "bitmap_or_agg(binary) -> binary!",
            fold!(Vec<u8>; call;
            add |bits, other: &[u8]| combine(bits, other, BITMAP_BYTES, |left, right| left | right);
            merge |bits, other: &[u8]| combine(bits, other, BITMAP_BYTES, |left, right| left | right);
            value |bits| bitmap(bits, 0)),
        ),
        aggregate(
            "bitmap_and_agg(binary) -> binary!",
            fold!(Vec<u8>; call;
            add |cleared, other: &[u8]| combine(cleared, other, BITMAP_BYTES, |cleared, kept| cleared | !kept);
            merge |cleared, other: &[u8]| combine(cleared, other, BITMAP_BYTES, |cleared, kept| cleared | !kept);
            value |cleared| bitmap(cleared, 0xff)),
        ),
    ]
}

fn count_of(pair: &Value) -> i64 {
    pair.items()[1].int().unwrap_or(0)
}

fn add_count(tally: &mut Tally, item: Value, count: i64) -> Result<()> {
    if count < 0 {
        fail!(IllegalArgument, "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "A frequency can't be {count}.");
    }
    if count > 0 {
        *tally.entry(item).or_default() += count;
    }
    Ok(())
}

fn add_pairs(tally: &mut Tally, pairs: &[Value]) -> Result<()> {
    pairs.iter().try_for_each(|pair| add_count(tally, pair.items()[0].clone(), count_of(pair)))
}

fn pairs_of(tally: &Tally) -> Value {
    tally.iter().map(|(item, count)| Value::pair(item.clone(), (*count).into())).collect()
}

fn no_bit(at: i64) -> Error {
    error!(ArrayIndex, "INVALID_BITMAP_POSITION", "A bitmap has no bit {at}. Use bitmap_bit_position.")
}

fn check_shares(call: &Call) -> Result<()> {
    if call.constant(1).items().iter().any(|share| !share.float().is_some_and(|share| (0.0..=1.0).contains(&share))) {
        fail!(Analysis, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "A percentile must lie between 0 and 1.");
    }
    Ok(())
}

/// `pick` gets a share, the number of values, and the value of any rank from 0.
fn quantiles(
    mut pairs: Vec<Value>,
    shares: &[Value],
    pick: fn(f64, i64, &dyn Fn(i64) -> Value) -> Value,
) -> Option<Value> {
    pairs.sort_unstable();
    let ends: Vec<i64> =
        pairs.iter().scan(0, |total, pair| Some(*total + count_of(pair)).inspect(|end| *total = *end)).collect();
    let (total, at) = (*ends.last()?, |rank: i64| pairs[ends.partition_point(|end| *end <= rank)].items()[0].clone());
    Some(shares.iter().map(|share| pick(share.float().unwrap_or_default(), total, &at)).collect())
}

fn combine(held: &mut Vec<u8>, other: &[u8], length: usize, rule: fn(u8, u8) -> u8) {
    held.resize(length.max(held.len()), 0);
    held.iter_mut().enumerate().for_each(|(at, byte)| *byte = rule(*byte, other.get(at).copied().unwrap_or(0)));
}

fn bitmap(bits: &[u8], flip: u8) -> Value {
    Value::Bytes((0..BITMAP_BYTES).map(|at| bits.get(at).unwrap_or(&0) ^ flip).collect())
}

/// HyperLogLog (Flajolet et al., 2007), with the registers that Spark would have.
fn observe(registers: &mut Vec<u8>, hash: u64, error: f64) -> Result<()> {
    if registers.is_empty() {
        let bits = (2.0 * (1.106 / error).log2()).ceil();
        if !(4.0..=26.0).contains(&bits) {
            fail!(
                IllegalArgument,
                "HLL_INVALID_RSD",
                "The relative error must lie between 0.0002 and 0.39, not at {error}."
            );
        }
        registers.resize(1 << bits as u32, 0);
    }
    let bits = registers.len().ilog2();
    let register = &mut registers[(hash >> (64 - bits)) as usize];
    *register = (*register).max((hash << bits | 1 << (bits - 1)).leading_zeros() as u8 + 1);
    Ok(())
}

fn cardinality(registers: &[u8]) -> i64 {
    let count = registers.len() as f64;
    let empty = registers.iter().filter(|rank| **rank == 0).count() as f64;
    let alpha = match registers.len() {
        0 => return 0,
        16 => 0.673,
        32 => 0.697,
        64 => 0.709,
        _ => 0.7213 / (1.0 + 1.079 / count),
    };
    let raw = alpha * count * count / registers.iter().map(|rank| 0.5f64.powi((*rank).into())).sum::<f64>();
    // While registers are still empty, their share says more.
    if empty > 0.0 && raw <= 2.5 * count { count * (count / empty).ln() } else { raw }.round() as i64
}
