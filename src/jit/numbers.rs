//! Numbers to text and back, rounding, exact sums and seeding.

use std::fmt::Write;

use super::hashing::python_hash;
use super::twister::{self, Twister};
use super::{Heap, Item, MAX_NESTING, Operation, Tag, View};
use crate::functions::text::shortest_digits;

pub fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "str" => |heap, args| if args[0].tag == Tag::STR { Some(args[0]) } else { represent(heap, args[0]) },
        "repr" => |heap, args| represent(heap, args[0]),
        "int" => |_, args| match (args[0].view(), args.len()) {
            (View::Str(text), 1) => text.trim_ascii().parse().ok().map(Item::int).filter(|_| text.len() < 100),
            (View::Float(number), 1) => (number.abs() < 2f64.powi(63)).then(|| Item::int(number as i64)),
            (_, count) => args[0].as_int().map(Item::int).filter(|_| count == 1),
        },
        "float" => |_, args| {
            args[0].as_str().map_or_else(|| real(args[0]), |text| text.trim_ascii().parse().ok()).map(Item::float)
        },
        "format" => format,
        "round" => |_, args| match (args[0].view(), usize::try_from(args.get(1)?.as_int()?).ok()?) {
            (View::Float(number), digits @ ..300) => format!("{number:.digits$}").parse().ok().map(Item::float),
            _ => args[0].as_int().map(Item::int),
        },
        "fsum" => |_, args| exact_sum(args[0].as_items()?).map(Item::float),
        "hash" => |_, args| python_hash(args[0]).map(Item::int),
        "generator" => |heap, _| Twister::create(heap),
        "seed" => |_, args| {
            args[0].as_twister()?.seed(twister::key(args[1])?, args[1]);
            Some(Item::NONE)
        },
        _ => return None,
    })
}

fn real(item: Item) -> Option<f64> {
    if let View::Float(number) = item.view() { Some(number) } else { item.as_int().map(|number| number as f64) }
}

fn float_text(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let (digits, exponent) = shortest_digits(number.abs());
    let before_point = (exponent + 1).max(0) as usize;
    match exponent {
        -4..0 => format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        0..16 if digits.len() <= before_point => format!("{sign}{digits:0<before_point$}.0"),
        0..16 => format!("{sign}{}.{}", &digits[..before_point], &digits[before_point..]),
        _ => {
            format!("{sign}{}{}{}e{exponent:+03}", &digits[..1], if digits.len() > 1 { "." } else { "" }, &digits[1..])
        }
    }
}

fn represent(heap: &mut Heap, item: Item) -> Option<Item> {
    let mut text = String::new();
    write_repr(&mut text, item, 0)?;
    heap.text(&text)
}

fn write_repr(out: &mut String, item: Item, depth: usize) -> Option<()> {
    match item.view() {
        View::None => out.push_str("None"),
        View::Bool(flag) => out.push_str(if flag { "True" } else { "False" }),
        View::Int(number) => write!(out, "{number}").ok()?,
        View::Float(number) => out.push_str(&float_text(number)),
        View::Str(text) if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"'\\".contains(&byte)) => {
            write!(out, "'{text}'").ok()?
        }
        View::Tuple(items) | View::List(items) if depth < MAX_NESTING => {
            out.push(if item.tag == Tag::LIST { '[' } else { '(' });
            for (at, part) in items.iter().enumerate() {
                out.push_str(if at > 0 { ", " } else { "" });
                write_repr(out, *part, depth + 1)?;
            }
            out.push_str(if item.tag == Tag::LIST {
                "]"
            } else if items.len() == 1 {
                ",)"
            } else {
                ")"
            });
        }
        _ => return None,
    }
    Some(())
}

/// Takes no specification, or `[0][width]d`, or `[0][width][.digits]f`.
fn format(heap: &mut Heap, args: &[Item]) -> Option<Item> {
    let specification = args.get(1).map_or(Some(""), |text| text.as_str())?;
    if specification.is_empty() {
        return operation("str")?(heap, args);
    }
    let small = |digits: &str| digits.parse::<u8>().ok().filter(|_| !digits.starts_with('+')).map(usize::from);
    let (layout, kind) = specification.split_at_checked(specification.len() - 1)?;
    let (width, digits) = layout.split_once('.').map_or((layout, None), |(width, digits)| (width, Some(digits)));
    let body = match (kind, digits) {
        ("d", None) => args[0].as_int()?.to_string(),
        ("f", _) => format!("{:.*}", small(digits.unwrap_or("6"))?, real(args[0]).filter(|number| number.is_finite())?),
        _ => return None,
    };
    let (zeros, width) = (width.starts_with('0'), if width.is_empty() { 0 } else { small(width)? });
    heap.text(&match body.strip_prefix('-') {
        Some(digits) if zeros => format!("-{digits:0>0$}", width.saturating_sub(1)),
        _ if zeros => format!("{body:0>width$}"),
        _ => format!("{body:>width$}"),
    })
}

/// The correctly rounded sum, by Shewchuk's partial sums that do not overlap.
fn exact_sum(items: &[Item]) -> Option<f64> {
    let two_sum = |left: f64, right: f64| {
        let (large, small) = if left.abs() < right.abs() { (right, left) } else { (left, right) };
        (large + small, small - (large + small - large))
    };
    let mut partials: Vec<f64> = Vec::new();
    for item in items {
        let mut carried = real(*item)?;
        partials.retain_mut(|partial| {
            (carried, *partial) = two_sum(carried, *partial);
            *partial != 0.0
        });
        partials.extend(carried.is_finite().then_some(Some(carried).filter(|sum| *sum != 0.0))?);
    }
    let (mut total, mut error) = (partials.pop().unwrap_or(0.0), 0.0);
    while error == 0.0
        && let Some(partial) = partials.pop()
    {
        (total, error) = two_sum(total, partial);
    }
    // What looks like a tie is none if smaller parts lean the same way.
    let leans = partials.last().is_some_and(|next| error != 0.0 && (*next < 0.0) == (error < 0.0));
    Some(if leans && total + 2.0 * error - total == 2.0 * error { total + 2.0 * error } else { total })
}
