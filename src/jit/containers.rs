//! Operations on tuples, lists, dicts and sets, and those that strings share with them.

use super::hashing::{equal, order};
use super::{Dictionary, Heap, Item, Operation, Tag, View, strings};

pub fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "tuple" => |heap, args| heap.sequence(Tag::TUPLE, args),
        "list" => |heap, args| heap.sequence(Tag::LIST, args),
        "dict" => |heap, _| Dictionary::create(heap, Tag::DICT),
        "set" => |heap, _| Dictionary::create(heap, Tag::SET),
        "add" => add,
        "mul" => repeat,
        "eq" => |_, args| equal(args[0], args[1], 0).map(Item::bool),
        "lt" => |_, args| Some(Item::bool(order(args[0], args[1], 0)?.is_lt())),
        "le" => |_, args| Some(Item::bool(order(args[0], args[1], 0)?.is_le())),
        "contains" => |_, args| contains(args[0], args[1]).map(Item::bool),
        "getitem" => get_item,
        "setitem" => set_item,
        "slice" => slice,
        "to_list" => |heap, args| members(heap, args[0]).and_then(|items| heap.sequence(Tag::LIST, &items)),
        "to_tuple" => |heap, args| members(heap, args[0]).and_then(|items| heap.sequence(Tag::TUPLE, &items)),
        "to_set" => |heap, args| {
            let set = Dictionary::create(heap, Tag::SET)?;
            members(heap, args[0])?.into_iter().try_for_each(|item| set_add(heap, &[set, item]).map(drop))?;
            Some(set)
        },
        "sorted" => sorted,
        "append" => |heap, args| args[0].as_list()?.extend(heap, &[args[1]]).map(none),
        "extend" => {
            |heap, args| members(heap, args[1]).and_then(|items| args[0].as_list()?.extend(heap, &items)).map(none)
        }
        "pop" => |_, args| {
            let list = args[0].as_list()?;
            let at = position(args.get(1).copied().unwrap_or(Item::int(-1)), list.items().len())?;
            list.items_mut()[at..].rotate_left(1);
            list.pop()
        },
        "insert" => |heap, args| {
            let list = args[0].as_list()?;
            let at = clamped(args[1].as_int()?, list.items().len(), 0) as usize;
            list.extend(heap, &[*args.get(2)?])?;
            list.items_mut()[at..].rotate_right(1);
            Some(Item::NONE)
        },
        "reverse" => |_, args| {
            args[0].as_list()?.items_mut().reverse();
            Some(Item::NONE)
        },
        "index" => |_, args| match (args[0].as_items(), args) {
            (Some(items), [_, wanted]) => Some(Item::int(find(items, *wanted)?? as i64)),
            _ => strings::find(args, false).filter(|at| at.bits >= 0),
        },
        "count" => |_, args| {
            let [whole, part] = args else { return None };
            Some(Item::int(match whole.as_items() {
                Some(items) => items.iter().map(|item| equal(*item, *part, 1).map(i64::from)).sum::<Option<_>>()?,
                None => whole.as_str()?.matches(part.as_str()?).count() as i64,
            }))
        },
        "get" => |_, args| Some(dict(args[0])?.get(args[1])?.or(args.get(2).copied()).unwrap_or(Item::NONE)),
        "set_add" => set_add,
        "entry" => |heap, args| Some(Item::int(std::ptr::from_mut(dict(args[0])?.entry(heap, args[1])?) as i64)),
        "mark" => |heap, _| Some(Item::int(heap.mark())),
        "release" => |heap, args| {
            heap.release(args[0].bits);
            Some(Item::NONE)
        },
        _ => return None,
    })
}

fn none((): ()) -> Item {
    Item::NONE
}

fn dict<'a>(item: Item) -> Option<&'a mut Dictionary> {
    item.as_dictionary().filter(|_| item.tag == Tag::DICT)
}

fn set_add(heap: &mut Heap, args: &[Item]) -> Option<Item> {
    *args[0].as_dictionary().filter(|_| args[0].tag == Tag::SET)?.entry(heap, args[1])? = Item::NONE;
    Some(Item::NONE)
}

/// What iterating gives.
pub fn members(heap: &mut Heap, item: Item) -> Option<Vec<Item>> {
    match item.view() {
        View::Tuple(items) | View::List(items) => Some(items.to_vec()),
        View::Dict(table) | View::Set(table) => Some(table.entries().iter().map(|entry| entry[0]).collect()),
        View::Str(text) => text.chars().map(|c| heap.text(c.encode_utf8(&mut [0; 4]))).collect(),
        _ => None,
    }
}

fn position(index: Item, length: usize) -> Option<usize> {
    let index = index.as_int()?;
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|at| *at < length)
}

/// A bound of a slice; `shift` is -1 for one that steps backwards.
fn clamped(index: i64, length: usize, shift: i64) -> i64 {
    let length = length as i64;
    if index < 0 { (index + length).max(shift) } else { index.min(length + shift) }
}

fn find(items: &[Item], wanted: Item) -> Option<Option<usize>> {
    for (at, item) in items.iter().enumerate() {
        if equal(*item, wanted, 1)? {
            return Some(Some(at));
        }
    }
    Some(None)
}

fn contains(container: Item, wanted: Item) -> Option<bool> {
    match container.view() {
        View::Str(text) => Some(text.contains(wanted.as_str()?)),
        View::Dict(table) | View::Set(table) => Some(table.get(wanted)?.is_some()),
        _ => Some(find(container.as_items()?, wanted)?.is_some()),
    }
}

fn add(heap: &mut Heap, args: &[Item]) -> Option<Item> {
    match (args[0].view(), args[1].view()) {
        (View::Str(left), View::Str(right)) => heap.text(&[left, right].concat()),
        (View::Tuple(left), View::Tuple(right)) | (View::List(left), View::List(right)) => {
            heap.sequence(args[0].tag, &[left, right].concat())
        }
        _ => None,
    }
}

fn repeat(heap: &mut Heap, args: &[Item]) -> Option<Item> {
    let (whole, times) = if args[0].as_int().is_some() { (args[1], args[0]) } else { (args[0], args[1]) };
    let times = times.as_int()?.max(0) as usize;
    if let Some(text) = whole.as_str() {
        heap.has_room(text.len().checked_mul(times)?)?;
        return heap.text(&text.repeat(times));
    }
    let items = whole.as_items()?;
    heap.has_room(size_of_val(items).checked_mul(times)?)?;
    heap.sequence(whole.tag, &items.repeat(times))
}

fn get_item(heap: &mut Heap, args: &[Item]) -> Option<Item> {
    match args[0].view() {
        View::Dict(table) => table.get(args[1])?,
        View::Str(text) => {
            let at = position(args[1], args[0].chars())?;
            let found =
                if text.len() == args[0].chars() { text.as_bytes()[at].into() } else { text.chars().nth(at)? };
            heap.text(found.encode_utf8(&mut [0; 4]))
        }
        _ => args[0].as_items().and_then(|items| Some(items[position(args[1], items.len())?])),
    }
}

fn set_item(heap: &mut Heap, args: &[Item]) -> Option<Item> {
    match args[0].as_list() {
        Some(list) => {
            let at = position(args[1], list.items().len())?;
            list.items_mut()[at] = args[2];
        }
        None => *dict(args[0])?.entry(heap, args[1])? = args[2],
    }
    Some(Item::NONE)
}

fn slice(heap: &mut Heap, args: &[Item]) -> Option<Item> {
    let given = |at: usize, default: i64| match args.get(at) {
        Some(bound) if bound.tag != Tag::NONE => bound.as_int(),
        _ => Some(default),
    };
    let length = args[0].as_items().map_or(args[0].chars(), <[Item]>::len);
    let step = given(3, 1).filter(|step| *step != 0)?;
    let (shift, from, to) = if step > 0 { (0, 0, i64::MAX) } else { (-1, i64::MAX, i64::MIN) };
    let (start, stop) = (clamped(given(1, from)?, length, shift), clamped(given(2, to)?, length, shift));
    let count = (((stop - start) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs());
    let picked = (0..count as i64).map(|taken| (start + taken * step) as usize);
    match args[0].view() {
        View::Str(text) if step == 1 && text.len() == length => {
            heap.text(&text[start as usize..start.max(stop) as usize])
        }
        View::Str(text) => {
            let chars: Vec<char> = text.chars().collect();
            heap.text(&picked.map(|at| chars[at]).collect::<String>())
        }
        View::Tuple(items) | View::List(items) => heap.collect(args[0].tag, picked, |_, at| Some(items[at])),
        _ => None,
    }
}

/// A merge sort of our own, because a comparison may fail and the library's sorts can't stop.
fn merge_sort(mut rows: Vec<[Item; 2]>) -> Option<Vec<[Item; 2]>> {
    if rows.len() < 2 {
        return Some(rows);
    }
    let (right, left) = (merge_sort(rows.split_off(rows.len() / 2))?, merge_sort(rows)?);
    let (mut left, mut right, mut merged) = (&left[..], &right[..], Vec::with_capacity(left.len() + right.len()));
    while let (Some(first), Some(second)) = (left.first(), right.first()) {
        let side = if order(second[0], first[0], 0)?.is_lt() { &mut right } else { &mut left };
        merged.push(*side.split_off_first()?);
    }
    merged.extend(left.iter().chain(right));
    Some(merged)
}

fn sorted(heap: &mut Heap, args: &[Item]) -> Option<Item> {
    let items = members(heap, args[0])?;
    let keys = args.get(2).map_or(Some(&items[..]), |keys| keys.as_items())?;
    let backwards = args.get(1).map_or(Some(0), |reverse| reverse.as_int())? != 0;
    // Reversing before and after keeps equal items in their order.
    let turned = |mut rows: Vec<[Item; 2]>| {
        if backwards {
            rows.reverse();
        }
        rows
    };
    let rows = turned(merge_sort(turned(keys.iter().zip(&items).map(|(key, item)| [*key, *item]).collect()))?);
    heap.collect(Tag::LIST, rows.into_iter(), |_, row| Some(row[1]))
}
