//! The methods of `str`. Those that depend on the version of Unicode take ASCII only.

use super::containers::members;
use super::{Heap, Item, Operation, Tag};

pub fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "split" => |heap, args| split(heap, args, false),
        "rsplit" => |heap, args| split(heap, args, true),
        "splitlines" => |heap, args| {
            let [text] = args else { return None };
            let rare =
                |c: char| matches!(c, '\r' | '\x0b' | '\x0c' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
            heap.collect(Tag::LIST, text.as_str().filter(|text| !text.contains(rare))?.lines(), Heap::text)
        },
        "join" => |heap, args| {
            let parts: Vec<&str> = members(heap, args[1])?.into_iter().map(Item::as_str).collect::<Option<_>>()?;
            heap.has_room(args[0].as_str()?.len().checked_mul(parts.len())?)?;
            heap.text(&parts.join(args[0].as_str()?))
        },
        "strip" => |heap, args| heap.text(args[0].as_str()?.trim_matches(stripped(args)?)),
        "lstrip" => |heap, args| heap.text(args[0].as_str()?.trim_start_matches(stripped(args)?)),
        "rstrip" => |heap, args| heap.text(args[0].as_str()?.trim_end_matches(stripped(args)?)),
        "lower" => |heap, args| heap.text(&settled(args[0])?.to_lowercase()),
        "upper" => |heap, args| heap.text(&settled(args[0])?.to_uppercase()),
        "title" => |heap, args| recase(heap, args[0], |before| !before.is_some_and(|c| c.is_ascii_alphabetic())),
        "capitalize" => |heap, args| recase(heap, args[0], |before| before.is_none()),
        "startswith" => |_, args| has_affix(args, |text, affix| text.starts_with(affix)),
        "endswith" => |_, args| has_affix(args, |text, affix| text.ends_with(affix)),
        "find" => |_, args| find(args, false),
        "rfind" => |_, args| find(args, true),
        "replace" => |heap, args| {
            let (text, old, new) = (args[0].as_str()?, args[1].as_str()?, args.get(2)?.as_str()?);
            heap.has_room((text.len() + 1).checked_mul(new.len())?)?;
            heap.text(&text.replacen(old, new, limit(args.get(3))?))
        },
        "partition" => |heap, args| {
            let (text, separator) = (args[0].as_str()?, separator(args[1])?);
            let parts = text.split_once(separator).map_or([text, "", ""], |(head, tail)| [head, separator, tail]);
            heap.collect(Tag::TUPLE, parts.into_iter(), Heap::text)
        },
        "rpartition" => |heap, args| {
            let (text, separator) = (args[0].as_str()?, separator(args[1])?);
            let parts = text.rsplit_once(separator).map_or(["", "", text], |(head, tail)| [head, separator, tail]);
            heap.collect(Tag::TUPLE, parts.into_iter(), Heap::text)
        },
        "removeprefix" => {
            |heap, args| args[0].as_str()?.strip_prefix(args[1].as_str()?).map_or(Some(args[0]), |rest| heap.text(rest))
        }
        "removesuffix" => {
            |heap, args| args[0].as_str()?.strip_suffix(args[1].as_str()?).map_or(Some(args[0]), |rest| heap.text(rest))
        }
        "zfill" => |heap, args| {
            let text = args[0].as_str()?;
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            heap.text(&[sign, &padding(heap, args, "0")?, digits].concat())
        },
        "ljust" => |heap, args| heap.text(&[args[0].as_str()?, &padding(heap, args, " ")?].concat()),
        "rjust" => |heap, args| heap.text(&[&padding(heap, args, " ")?, args[0].as_str()?].concat()),
        "isdigit" => |_, args| all(args[0], |c| c.is_ascii_digit()),
        "isalpha" => |_, args| all(args[0], |c| c.is_ascii_alphabetic()),
        "isalnum" => |_, args| all(args[0], |c| c.is_ascii_alphanumeric()),
        "isspace" => |_, args| all(args[0], is_space),
        "islower" => |_, args| cased(args[0], char::is_ascii_lowercase, char::is_ascii_uppercase),
        "isupper" => |_, args| cased(args[0], char::is_ascii_uppercase, char::is_ascii_lowercase),
        "ord" => {
            |_, args| args[0].as_str().filter(|_| args[0].chars() == 1)?.chars().next().map(|c| Item::int(c as i64))
        }
        "chr" => |heap, args| heap.text(char::from_u32(args[0].as_int()?.try_into().ok()?)?.encode_utf8(&mut [0; 4])),
        _ => return None,
    })
}

#[inline]
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

fn ascii<'a>(item: Item) -> Option<&'a str> {
    item.as_str().filter(|text| text.len() == item.chars())
}

/// Text of characters whose case no recent version of Unicode has changed.
fn settled<'a>(item: Item) -> Option<&'a str> {
    let old = |c: char| matches!(c, '\0'..='\u{17f}' | '\u{400}'..='\u{45f}' | '\u{2010}'..='\u{2027}' | '\u{3000}'..='\u{9fff}');
    ascii(item).or_else(|| item.as_str().filter(|text| text.chars().all(old)))
}

fn separator<'a>(item: Item) -> Option<&'a str> {
    item.as_str().filter(|text| !text.is_empty())
}

/// A count where a negative or absent one means all.
fn limit(count: Option<&Item>) -> Option<usize> {
    Some(count.map_or(Some(-1), |count| count.as_int())?.try_into().unwrap_or(usize::MAX))
}

fn stripped(args: &[Item]) -> Option<impl Fn(char) -> bool> {
    let chosen = match args.get(1) {
        Some(chars) if chars.tag != Tag::NONE => Some(chars.as_str()?),
        _ => None,
    };
    Some(move |c: char| chosen.map_or_else(|| is_space(c), |chars| chars.contains(c)))
}

fn split(heap: &mut Heap, args: &[Item], from_end: bool) -> Option<Item> {
    let (text, most) = (args[0].as_str()?, limit(args.get(2))?);
    let given = args.get(1).filter(|separator| separator.tag != Tag::NONE);
    let mut parts: Vec<&str> = match given {
        None if most == usize::MAX => {
            return heap.collect(Tag::LIST, text.split(is_space).filter(|word| !word.is_empty()), Heap::text);
        }
        Some(given) if !from_end => {
            return heap.collect(Tag::LIST, text.splitn(most.saturating_add(1), separator(*given)?), Heap::text);
        }
        Some(given) => text.rsplitn(most.saturating_add(1), separator(*given)?).collect(),
        None => {
            let (mut rest, mut words) = (text, Vec::new());
            loop {
                rest = if from_end { rest.trim_end_matches(is_space) } else { rest.trim_start_matches(is_space) };
                let cut = if from_end {
                    rest.rsplit_once(is_space).map(|(rest, word)| (word, rest))
                } else {
                    rest.split_once(is_space)
                };
                let Some((word, after)) = cut.filter(|_| words.len() < most) else { break };
                words.push(word);
                rest = after;
            }
            words.extend(Some(rest).filter(|rest| !rest.is_empty()));
            words
        }
    };
    if from_end {
        parts.reverse();
    }
    heap.collect(Tag::LIST, parts.into_iter(), Heap::text)
}

pub fn find(args: &[Item], from_end: bool) -> Option<Item> {
    let (text, part) = (args[0].as_str()?, args[1].as_str()?);
    let (start, rest) = match args {
        [_, _] => (0, text),
        [whole, _, start] => {
            usize::try_from(start.as_int()?).ok().and_then(|start| Some((start, ascii(*whole)?.get(start..)?)))?
        }
        _ => return None,
    };
    let found = if from_end { rest.rfind(part) } else { rest.find(part) };
    Some(Item::int(found.map_or(-1, |at| (start + rest[..at].chars().count()) as i64)))
}

fn has_affix(args: &[Item], test: fn(&str, &str) -> bool) -> Option<Item> {
    let [text, affixes] = args else { return None };
    let choices = if affixes.tag == Tag::TUPLE { affixes.as_items()? } else { &args[1..] };
    choices.iter().try_fold(false, |found, affix| Some(found || test(text.as_str()?, affix.as_str()?))).map(Item::bool)
}

fn recase(heap: &mut Heap, item: Item, starts_word: fn(Option<char>) -> bool) -> Option<Item> {
    let mut before = None;
    let recased =
        |c: char| if starts_word(before.replace(c)) { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    heap.text(&ascii(item)?.chars().map(recased).collect::<String>())
}

fn padding(heap: &Heap, args: &[Item], default: &str) -> Option<String> {
    let fill = args.get(2).map_or(Some(default), |fill| fill.as_str().filter(|_| fill.chars() == 1))?;
    let missing = (args[1].as_int()?.max(0) as usize).saturating_sub(args[0].chars());
    heap.has_room(missing.checked_mul(4)?)?;
    Some(fill.repeat(missing))
}

fn all(item: Item, test: fn(char) -> bool) -> Option<Item> {
    ascii(item).map(|text| Item::bool(!text.is_empty() && text.chars().all(test)))
}

fn cased(item: Item, wanted: fn(&char) -> bool, other: fn(&char) -> bool) -> Option<Item> {
    ascii(item).map(|text| Item::bool(text.chars().any(|c| wanted(&c)) && !text.chars().any(|c| other(&c))))
}
