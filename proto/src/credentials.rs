//! Reads PEM texts and tokens as both ends do. No message here quotes a secret.

use rustls_pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};

/// What Windows editors put at the start of a file, and so in the middle of two that were joined.
const BYTE_ORDER_MARK: char = '\u{feff}';

fn text(pem: &[u8]) -> String {
    String::from_utf8_lossy(pem).replace(BYTE_ORDER_MARK, "")
}

/// One certificate or more. The error completes the sentence "The file ...".
pub fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, &'static str> {
    let text = text(pem);
    match CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ if text.trim().is_empty() => Err("is empty"),
        Ok(_) if text.contains("PRIVATE KEY-") => Err("is a private key, not a certificate"),
        _ => Err("is not a certificate in PEM"),
    }
}

/// A private key. The error completes the sentence "The file ...".
pub fn private_key(pem: &[u8]) -> Result<PrivateKeyDer<'static>, &'static str> {
    let text = text(pem);
    if text.contains("BEGIN ENCRYPTED") || text.contains(",ENCRYPTED") {
        return Err("is encrypted; write a plain copy with `openssl pkey -in OLD -out NEW`");
    }
    PrivateKeyDer::from_pem_slice(text.as_bytes()).map_err(|_| {
        if text.contains("CERTIFICATE-") {
            "is a certificate, not a private key"
        } else {
            "is not a private key in PEM"
        }
    })
}

/// A token without the white space around it.
pub fn token(text: &str) -> Result<&str, &'static str> {
    let token = text.trim_start_matches(BYTE_ORDER_MARK).trim();
    let is_word = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    if is_word { Ok(token) } else { Err("a token must be one word of printable ASCII") }
}

/// What to say of an X.509 version 1 certificate.
pub const VERSION_1: &str =
    "is of X.509 version 1; issue it again with a subjectAltName extension, which makes it version 3";

/// What to say of an authority's certificate in the place of a server's.
pub const AUTHORITY_AS_SERVER: &str = "is an authority's; issue one with basicConstraints=CA:FALSE";

/// Whether a TLS error is about a version 1 certificate. rustls gives that no variant of its own.
pub fn is_version_1(error: &impl std::fmt::Debug) -> bool {
    format!("{error:?}").contains("UnsupportedCertVersion")
}

/// Whether a TLS error is about an authority's certificate in the place of a server's.
pub fn is_authority(error: &impl std::fmt::Debug) -> bool {
    format!("{error:?}").contains("CaUsedAsEndEntity")
}
