//! Functions that know of words and spelling.

use unicode_segmentation::UnicodeSegmentation;

use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar(
            "initcap(string) -> string",
            rows!(|text: &str| text.split(' ').map(capitalized).collect::<Vec<_>>().join(" ")),
        ),
        scalar(
            "levenshtein(string, string, int?) -> int",
            rows!(|left: &str, right: &str, most: Given<i64>| {
                Some(strsim::levenshtein(left, right) as i64)
                    .filter(|distance| most.0.is_none_or(|most| *distance <= most))
                    .unwrap_or(-1)
            }),
        ),
        scalar(
            "jaro_winkler_similarity(string, string) -> double",
            rows!(|left: &str, right: &str| strsim::jaro_winkler(left, right)),
        ),
        scalar("soundex(string) -> string", rows!(|text: &str| soundex(text))),
        scalar(
            "sentences(string, string = '', string = '') -> array<array<string>>?",
            rows!(|text: &str| {
                text.unicode_sentences().map(|sentence| sentence.unicode_words().collect::<Value>()).collect::<Value>()
            }),
        ),
        scalar(
            "mask(string, const string = 'X', const string = 'x', const string = 'n', const string = null) -> string?",
            rows!(|text: &str, upper: Option<&str>, lower: Option<&str>, digit: Option<&str>, other: Option<&str>| {
                let cover = |c: char| {
                    if c.is_uppercase() {
                        upper
                    } else if c.is_lowercase() {
                        lower
                    } else if c.is_numeric() {
                        digit
                    } else {
                        other
                    }
                };
                text.chars().map(|c| cover(c).and_then(|cover| cover.chars().next()).unwrap_or(c)).collect::<String>()
            }),
        ),
    ]
}

fn capitalized(word: &str) -> String {
    let Some(first) = word.chars().next() else { return String::new() };
    // A letter such as ß has two capitals, of which only the first stays one.
    let mut capitals = first.to_uppercase();
    let rest = word.to_lowercase().chars().skip(first.to_lowercase().count()).collect::<String>();
    capitals.next().into_iter().chain(capitals.flat_map(char::to_lowercase)).chain(rest.chars()).collect()
}

fn soundex(text: &str) -> String {
    // 0 separates equal codes, and 7 (H and W) does not.
    let code = |letter: u8| {
        if letter.is_ascii_alphabetic() {
            b"01230127022455012623017202"[(letter.to_ascii_uppercase() - b'A') as usize]
        } else {
            b'0'
        }
    };
    let Some(first) = text.bytes().next().filter(u8::is_ascii_alphabetic) else { return text.into() };
    let (mut result, mut last) = (String::from(first.to_ascii_uppercase() as char), code(first));
    for digit in text.bytes().skip(1).map(code).filter(|digit| *digit != b'7') {
        if digit != b'0' && digit != last && result.len() < 4 {
            result.push(digit.into());
        }
        last = digit;
    }
    format!("{result:0<4}")
}
