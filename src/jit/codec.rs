//! Values as bytes, for the shuffle and for copies between heaps.

use super::{Dictionary, Heap, Item, MAX_NESTING, Tag, View};

fn head(out: &mut Vec<u8>, tag: i64, length: usize) -> Option<()> {
    out.push(tag as u8);
    out.extend(u32::try_from(length).ok()?.to_le_bytes());
    Some(())
}

pub fn dump(out: &mut Vec<u8>, item: Item, depth: usize) -> Option<()> {
    match item.view() {
        View::Other => return None,
        _ if depth > MAX_NESTING => return None,
        View::Str(text) => {
            head(out, item.tag, text.len())?;
            out.extend(text.as_bytes());
        }
        View::Tuple(items) | View::List(items) => dump_sequence(out, item.tag, items, depth)?,
        View::Dict(table) | View::Set(table) => dump_sequence(out, item.tag, table.entries().as_flattened(), depth)?,
        _ => {
            out.push(item.tag as u8);
            out.extend(item.bits.to_le_bytes());
        }
    }
    Some(())
}

fn dump_sequence(out: &mut Vec<u8>, tag: i64, items: &[Item], depth: usize) -> Option<()> {
    head(out, tag, items.len())?;
    items.iter().try_for_each(|item| dump(out, *item, depth + 1))
}

/// A list of pairs.
pub fn dump_pairs(pairs: &[&[Item; 2]]) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    head(&mut out, Tag::LIST, pairs.len())?;
    pairs.iter().try_for_each(|pair| dump_sequence(&mut out, Tag::TUPLE, &pair[..], 1))?;
    Some(out)
}

pub fn load(heap: &mut Heap, bytes: &mut &[u8]) -> Option<Item> {
    let tag = i64::from(*bytes.split_off_first()?);
    if tag <= Tag::FLOAT {
        return Some(Item { tag, bits: i64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?) });
    }
    let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?) as usize;
    match tag {
        Tag::STR => heap.text(std::str::from_utf8(bytes.split_off(..length)?).ok()?),
        Tag::TUPLE | Tag::LIST => heap.collect(tag, 0..length, |heap, _| load(heap, bytes)),
        Tag::DICT | Tag::SET => {
            let table = Dictionary::create(heap, tag)?;
            for _ in 0..length / 2 {
                let (key, value) = (load(heap, bytes)?, load(heap, bytes)?);
                *table.as_dictionary()?.entry(heap, key)? = value;
            }
            Some(table)
        }
        _ => None,
    }
}
