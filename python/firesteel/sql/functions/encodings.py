"""Bytes and text: character sets, encodings, URLs, hashes and ciphers."""

from __future__ import annotations

from firesteel.sql.arguments import expect_one_of
from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import call_given, or_default
from firesteel.sql.functions.basic import lit


def encode(col: ColumnOrName, charset: str) -> Column:
    """Text as bytes in a character set."""
    return call("encode", col, lit(charset))


def decode(col: ColumnOrName, charset: str) -> Column:
    """Bytes in a character set as text."""
    return call("decode", col, lit(charset))


def is_valid_utf8(str: ColumnOrName) -> Column:
    """Whether the text is well-formed UTF-8."""
    return call("is_valid_utf8", str)


def make_valid_utf8(str: ColumnOrName) -> Column:
    """The text with U+FFFD in place of whatever is not UTF-8."""
    return call("make_valid_utf8", str)


def validate_utf8(str: ColumnOrName) -> Column:
    """The text; it is an error if it is not UTF-8."""
    return call("validate_utf8", str)


def try_validate_utf8(str: ColumnOrName) -> Column:
    """The text, or null if it is not UTF-8."""
    return call("try_validate_utf8", str)


def hex(col: ColumnOrName) -> Column:
    """A number, text or bytes in hexadecimal digits."""
    return call("hex", col)


def unhex(col: ColumnOrName) -> Column:
    """The bytes that hexadecimal digits stand for, or null."""
    return call("unhex", col)


def base64(col: ColumnOrName) -> Column:
    """Bytes as Base64 text."""
    return call("base64", col)


def unbase64(col: ColumnOrName) -> Column:
    """The bytes that Base64 text stands for."""
    return call("unbase64", col)


def to_base32(col: ColumnOrName) -> Column:
    """Bytes as Base32 text."""
    return call("to_base32", col)


def from_base32(col: ColumnOrName) -> Column:
    """The bytes that Base32 text stands for."""
    return call("from_base32", col)


def to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Reads text as `hex` (the default), `utf-8` or `base64`."""
    return call_given("to_binary", col, format)


def try_to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """As `to_binary`, but null for text that doesn't fit."""
    return call_given("try_to_binary", col, format)


def url_encode(str: ColumnOrName) -> Column:
    """Escapes text for use in a URL's query."""
    return call("url_encode", str)


def url_decode(str: ColumnOrName) -> Column:
    """Undoes `url_encode`."""
    return call("url_decode", str)


def try_url_decode(str: ColumnOrName) -> Column:
    """As `url_decode`, but null for a broken escape."""
    return call("try_url_decode", str)


def parse_url(
    url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None
) -> Column:
    """One part of a URL, such as HOST or PATH, or one `key` of its QUERY."""
    return call_given("parse_url", url, partToExtract, key)


def try_parse_url(
    url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None
) -> Column:
    """As `parse_url`, but null for a malformed URL."""
    return call_given("try_parse_url", url, partToExtract, key)


def hash(*cols: ColumnOrName) -> Column:
    """The columns' 32-bit Murmur3 hash, which also decides a row's partition."""
    return call("hash", *cols)


def xxhash64(*cols: ColumnOrName) -> Column:
    """The columns' 64-bit xxHash."""
    return call("xxhash64", *cols)


def crc32(col: ColumnOrName) -> Column:
    """The CRC-32 checksum, as a long."""
    return call("crc32", col)


def md5(col: ColumnOrName) -> Column:
    """The MD5 digest in hexadecimal."""
    return call("md5", col)


def sha1(col: ColumnOrName) -> Column:
    """The SHA-1 digest in hexadecimal."""
    return call("sha1", col)


def sha(col: ColumnOrName) -> Column:
    """Another name for `sha1`."""
    return call("sha", col)


def sha2(col: ColumnOrName, numBits: int) -> Column:
    """The SHA-2 digest of 224, 256, 384 or 512 bits in hexadecimal; 0 means 256."""
    expect_one_of("numBits", str(numBits), ["0", "224", "256", "384", "512"])
    return call("sha2", col, lit(numBits))


def hmac(key: ColumnOrName, message: ColumnOrName, algorithm: ColumnOrName | None = None) -> Column:
    """A message's authentication code under a key, by SHA-256 unless told otherwise."""
    return call_given("hmac", key, message, algorithm)


def aes_encrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    iv: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """Encrypts with AES, in GCM mode and with a random `iv` by default."""
    extras = or_default(iv, ""), or_default(aad, "")
    return call("aes_encrypt", input, key, *_cipher(mode, padding), *extras)


def aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """Undoes `aes_encrypt`."""
    return call("aes_decrypt", input, key, *_cipher(mode, padding), or_default(aad, ""))


def try_aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """As `aes_decrypt`, but null where that fails."""
    return call("try_aes_decrypt", input, key, *_cipher(mode, padding), or_default(aad, ""))


def _cipher(mode: ColumnOrName | None, padding: ColumnOrName | None) -> list[ColumnOrName]:
    return [or_default(mode, "GCM"), or_default(padding, "DEFAULT")]
