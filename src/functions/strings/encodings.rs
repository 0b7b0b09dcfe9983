//! Character sets, base 16, 32 and 64, and URLs.

use data_encoding::{BASE32, BASE64_MIME, BASE64_NOPAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::patterns::java_regex;
use crate::functions::prelude::*;

const FORM: &AsciiSet = &NON_ALPHANUMERIC.remove(b' ').remove(b'-').remove(b'_').remove(b'.').remove(b'*');

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("hex(bigint) -> string", rows!(|number: i64| format!("{number:X}"))),
        scalar("hex(binary) -> string", rows!(|bytes: &[u8]| hex::encode_upper(bytes))),
        sql("hex(string)", "hex(cast($0 as binary))"),
        scalar("unhex(string) -> binary?", rows!(|text: &str| unhex(text))),
        scalar("base64(binary) -> string", rows!(|bytes: &[u8]| BASE64_MIME.encode(bytes).trim_end().to_string())),
        scalar(
            "unbase64(string) -> binary",
            rows!(|text: &str| unbase64(
                &text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/', "")
            )?),
        ),
        scalar("to_base32(binary) -> string", rows!(|bytes: &[u8]| BASE32.encode(bytes))),
        scalar(
            "from_base32(string) -> binary",
            rows!(|text: &str| BASE32.decode(text.as_bytes()).map_err(|_| unreadable(text, "base 32"))?),
        ),
        scalar(
            "to_binary try_to_binary(string, const string?) -> binary?",
            rows!(|text: &str, format: Given<&str>| {
                match format.0.unwrap_or("hex").to_lowercase().as_str() {
                    "hex" => unhex(text).ok_or_else(|| unreadable(text, "hex"))?,
                    "base64" => unbase64(text.replace(char::is_whitespace, "").trim_end_matches('='))?,
                    "utf-8" | "utf8" => text.into(),
                    other => fail!(
                        IllegalArgument,
                        "DATATYPE_MISMATCH.INVALID_ARG_VALUE",
                        "to_binary takes hex, base64 or utf-8, not {other}."
                    ),
                }
            }),
        ),
        scalar("encode(string, string) -> binary", rows!(|text: &str, charset: &str| encode(text, charset)?)),
        scalar("decode(binary, string) -> string", rows!(|bytes: &[u8], charset: &str| decode(bytes, charset)?)),
        scalar("is_valid_utf8(binary) -> boolean", rows!(|bytes: &[u8]| std::str::from_utf8(bytes).is_ok())),
        scalar("make_valid_utf8(binary) -> string", rows!(|bytes: &[u8]| String::from_utf8_lossy(bytes))),
        sql("validate_utf8 try_validate_utf8(binary)", "decode($0, 'UTF-8')"),
        scalar(
            "url_encode(string) -> string",
            rows!(|text: &str| utf8_percent_encode(text, FORM).to_string().replace(' ', "+")),
        ),
        scalar(
            "url_decode try_url_decode(string) -> string",
            rows!(|text: &str| {
                if !text.split('%').skip(1).all(|rest| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2)
                {
                    fail!(
                        IllegalArgument,
                        "CANNOT_DECODE_URL",
                        "'{text}' has a % without two hex digits. Use try_url_decode to get null instead."
                    );
                }
                percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned()
            }),
        ),
        scalar(
            "parse_url try_parse_url(string, string, string?) -> string?",
            rows!(|url: &str, part: &str, key: Given<&str>| url_part(url, part, key.0)?),
        )
        .ansi(),
    ]
}

fn unreadable(text: &str, format: &str) -> Error {
    error!(
        IllegalArgument,
        "CONVERSION_INVALID_INPUT", "'{text}' is not {format}. Use try_to_binary to get null instead."
    )
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    hex::decode(if text.len() % 2 == 1 { format!("0{text}") } else { text.into() }).ok()
}

fn unbase64(digits: &str) -> Result<Vec<u8>> {
    static LENIENT: std::sync::LazyLock<Option<data_encoding::Encoding>> = std::sync::LazyLock::new(|| {
        let mut specification = BASE64_NOPAD.specification();
        specification.check_trailing_bits = false;
        specification.encoding().ok()
    });
    LENIENT
        .as_ref()
        .and_then(|base64| base64.decode(digits.as_bytes()).ok())
        .ok_or_else(|| unreadable(digits, "base 64"))
}

fn unknown_charset(charset: &str) -> Error {
    error!(
        IllegalArgument,
        "INVALID_PARAMETER_VALUE.CHARSET",
        "The character set must be US-ASCII, ISO-8859-1, UTF-8, UTF-16BE, UTF-16LE, UTF-16 or UTF-32, not {charset}."
    )
}

fn miscoded(charset: &str) -> Error {
    error!(Runtime, "MALFORMED_CHARACTER_CODING", "A value can't be converted to or from {charset}.")
}

fn encode(text: &str, charset: &str) -> Result<Vec<u8>> {
    match charset.to_uppercase().as_str() {
        "UTF-8" => Some(text.into()),
        "US-ASCII" => text.is_ascii().then(|| text.into()),
        "ISO-8859-1" => text.chars().map(|c| u8::try_from(c).ok()).collect(),
        "UTF-16BE" => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        "UTF-16LE" => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        "UTF-16" => Some(
            (!text.is_empty())
                .then_some(0xfeff)
                .into_iter()
                .chain(text.encode_utf16())
                .flat_map(u16::to_be_bytes)
                .collect(),
        ),
        "UTF-32" => Some(text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect()),
        _ => return Err(unknown_charset(charset)),
    }
    .ok_or_else(|| miscoded(charset))
}

fn decode(bytes: &[u8], charset: &str) -> Result<String> {
    let strictly = |encoding: &'static encoding_rs::Encoding, bytes| {
        encoding.decode_without_bom_handling_and_without_replacement(bytes).map(String::from)
    };
    match charset.to_uppercase().as_str() {
        "UTF-8" => strictly(encoding_rs::UTF_8, bytes),
        "US-ASCII" => strictly(encoding_rs::UTF_8, bytes).filter(|text| text.is_ascii()),
        "ISO-8859-1" => Some(encoding_rs::mem::decode_latin1(bytes).into()),
        "UTF-16BE" => strictly(encoding_rs::UTF_16BE, bytes),
        "UTF-16LE" => strictly(encoding_rs::UTF_16LE, bytes),
        "UTF-16" => {
            Some(encoding_rs::UTF_16BE.decode(bytes)).filter(|decoded| !decoded.2).map(|decoded| decoded.0.into())
        }
        "UTF-32" => bytes.chunks(4).map(|unit| char::from_u32(u32::from_be_bytes(unit.try_into().ok()?))).collect(),
        _ => return Err(unknown_charset(charset)),
    }
    .ok_or_else(|| miscoded(charset))
}

fn url_part(url: &str, part: &str, key: Option<&str>) -> Result<Option<String>> {
    // RFC 3986's division of a reference, with the authority divided further.
    const PARTS: &str = r"^(?:(?<PROTOCOL>[a-zA-Z][\w+.-]*):)?(?://(?<AUTHORITY>(?:(?<USERINFO>[^@/?#]*)@)?(?<HOST>\[[^\]]*\]|[^:/?#]*)[^/?#]*))?(?<FILE>(?<PATH>[^?#]*)(?:\?(?<QUERY>[^#]*))?)(?:#(?<REF>.*))?$";
    let forbidden = |c: char| c.is_whitespace() || c.is_control() || "\"<>\\^`{|}".contains(c);
    let Some(parts) = java_regex(PARTS)?.captures(url).ok().flatten().filter(|_| !url.contains(forbidden)) else {
        fail!(IllegalArgument, "INVALID_URL", "'{url}' is no URL. Use try_parse_url to get null instead.")
    };
    let found = parts.name(part).map(|found| found.as_str());
    Ok(match key {
        Some(key) => found
            .filter(|_| part == "QUERY")
            .and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))),
        None => found,
    }
    .map(String::from))
}
