//! Checksums, digests and ciphers.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockDecryptMut, BlockEncryptMut, KeyInit, KeyIvInit, consts::U12};
use aes_gcm::aead::{Aead, Payload};
use hmac::{Mac, SimpleHmac};
use sha2::Digest;

use super::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("crc32(binary) -> bigint", rows!(|bytes: &[u8]| i64::from(crc32fast::hash(bytes)))),
        scalar("md5(binary) -> string", rows!(|bytes: &[u8]| hex::encode(md5::Md5::digest(bytes)))),
        scalar("sha sha1(binary) -> string", rows!(|bytes: &[u8]| hex::encode(sha1::Sha1::digest(bytes)))),
        scalar(
            "sha2(binary, int) -> string?",
            rows!(|bytes: &[u8], bits: i64| match bits {
                224 => Some(hex::encode(sha2::Sha224::digest(bytes))),
                0 | 256 => Some(hex::encode(sha2::Sha256::digest(bytes))),
                384 => Some(hex::encode(sha2::Sha384::digest(bytes))),
                512 => Some(hex::encode(sha2::Sha512::digest(bytes))),
                _ => None,
            }),
        ),
        scalar(
            "hmac(binary, binary, string = 'SHA-256') -> binary?",
            rows!(|key: &[u8], message: &[u8], digest: &str| {
                match digest.to_uppercase().replace('-', "").as_str() {
                    "MD5" => sign::<md5::Md5>(key, message),
                    "SHA1" => sign::<sha1::Sha1>(key, message),
                    "SHA224" => sign::<sha2::Sha224>(key, message),
                    "SHA256" => sign::<sha2::Sha256>(key, message),
                    "SHA384" => sign::<sha2::Sha384>(key, message),
                    "SHA512" => sign::<sha2::Sha512>(key, message),
                    _ => unsupported!("the digest {digest} in hmac"),
                }
            }),
        ),
        scalar(
            "aes_encrypt(binary, binary, string = 'GCM', string = 'DEFAULT', binary = '', binary = '') -> binary?",
            rows!(|input: &[u8], key: &[u8], mode: &str, padding: &str, iv: &[u8], aad: &[u8]| {
                let mode = Mode::find(mode, padding, aad)?;
                let iv = if iv.is_empty() { rand::random::<[u8; 16]>()[..mode as usize].to_vec() } else { iv.to_vec() };
                let output = cipher(mode, true, key, &iv, Payload { msg: input, aad })?;
                [iv, output].concat()
            }),
        ),
        scalar(
            "aes_decrypt try_aes_decrypt(binary, binary, string = 'GCM', string = 'DEFAULT', binary = '') -> binary?",
            rows!(|input: &[u8], key: &[u8], mode: &str, padding: &str, aad: &[u8]| {
                let mode = Mode::find(mode, padding, aad)?;
                let (iv, msg) = input.split_at((mode as usize).min(input.len()));
                cipher(mode, false, key, iv, Payload { msg, aad })?
            }),
        ),
    ]
}

fn sign<D: Digest + sha2::digest::core_api::BlockSizeUser>(key: &[u8], message: &[u8]) -> Option<Vec<u8>> {
    Some(<SimpleHmac<D> as Mac>::new_from_slice(key).ok()?.chain_update(message).finalize().into_bytes().to_vec())
}

/// Each is numbered by the length of its initialisation vector.
#[derive(Clone, Copy)]
enum Mode {
    Ecb = 0,
    Gcm = 12,
    Cbc = 16,
}

impl Mode {
    fn find(mode: &str, padding: &str, aad: &[u8]) -> Result<Mode> {
        match (mode.to_uppercase().as_str(), padding.to_uppercase().as_str(), aad) {
            ("GCM", "DEFAULT" | "NONE", _) => Ok(Mode::Gcm),
            ("CBC", "DEFAULT" | "PKCS", []) => Ok(Mode::Cbc),
            ("ECB", "DEFAULT" | "PKCS", []) => Ok(Mode::Ecb),
            _ => fail!(
                Runtime,
                "UNSUPPORTED_FEATURE.AES_MODE",
                "AES takes GCM with no padding, or CBC or ECB with PKCS and no associated data; not {mode} with \
                 {padding}."
            ),
        }
    }
}

fn cipher(mode: Mode, encrypt: bool, key: &[u8], iv: &[u8], payload: Payload) -> Result<Vec<u8>> {
    if iv.len() != mode as usize {
        fail!(
            Runtime,
            "INVALID_PARAMETER_VALUE.AES_IV_LENGTH",
            "This mode of AES needs an initialisation vector of {} bytes, not {}.",
            mode as usize,
            iv.len()
        );
    }
    macro_rules! run {
        ($block:ty) => {
            match (mode, encrypt) {
                (Mode::Gcm, true) => aes_gcm::AesGcm::<$block, U12>::new(key.into()).encrypt(iv.into(), payload).ok(),
                (Mode::Gcm, false) => aes_gcm::AesGcm::<$block, U12>::new(key.into()).decrypt(iv.into(), payload).ok(),
                (Mode::Cbc, true) => Some(
                    cbc::Encryptor::<$block>::new(key.into(), iv.into()).encrypt_padded_vec_mut::<Pkcs7>(payload.msg),
                ),
                (Mode::Cbc, false) => cbc::Decryptor::<$block>::new(key.into(), iv.into())
                    .decrypt_padded_vec_mut::<Pkcs7>(payload.msg)
                    .ok(),
                (Mode::Ecb, true) => Some(<$block>::new(key.into()).encrypt_padded_vec_mut::<Pkcs7>(payload.msg)),
                (Mode::Ecb, false) => <$block>::new(key.into()).decrypt_padded_vec_mut::<Pkcs7>(payload.msg).ok(),
            }
        };
    }
    let output = match key.len() {
        16 => run!(aes::Aes128),
        24 => run!(aes::Aes192),
        32 => run!(aes::Aes256),
        length => {
            fail!(Runtime, "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", "An AES key has 16, 24 or 32 bytes, not {length}.")
        }
    };
    output.ok_or_else(|| {
        error!(
            Runtime,
            "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR", "The input can't be decrypted with this key and mode."
        )
    })
}
