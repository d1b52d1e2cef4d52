//! Reads PEM texts and tokens as both ends do. No message here quotes a secret.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::sign::{CertifiedKey, SingleCertAndKey};

/// Windows editors put this at the start of a file, and so in the middle of two that were joined.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct CredentialError {
    /// The option that names the file, in either binary.
    pub option: &'static str,
    message: String,
}

impl CredentialError {
    /// `fault` completes a sentence that starts with the file, such as "is empty".
    pub fn new(option: &'static str, fault: &str) -> Self {
        let subject = match option {
            "tls-cert" => "TLS certificate",
            "tls-key" => "TLS key",
            "tls-ca" => "TLS authority",
            "tls-client-ca" => "client CA",
            _ => "token",
        };
        Self { option, message: format!("the {subject} {fault}") }
    }
}

/// The cryptography of both ends.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn text(pem: &[u8]) -> String {
    String::from_utf8_lossy(pem).replace(BYTE_ORDER_MARK, "")
}

/// Reads one certificate or more from the file of `option`.
pub fn certificates(
    option: &'static str,
    pem: &[u8],
) -> Result<Vec<CertificateDer<'static>>, CredentialError> {
    let text = text(pem);
    let fault = match CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => return Ok(certificates),
        _ if text.trim().is_empty() => "is empty",
        Ok(_) if text.contains("PRIVATE KEY-") => "is a private key, not a certificate",
        _ => "is not a certificate in PEM",
    };
    Err(CredentialError::new(option, fault))
}

fn private_key(pem: &[u8]) -> Result<PrivateKeyDer<'static>, CredentialError> {
    let text = text(pem);
    let fault = match PrivateKeyDer::from_pem_slice(text.as_bytes()) {
        _ if text.contains("BEGIN ENCRYPTED") || text.contains(",ENCRYPTED") => {
            "is encrypted; write a plain copy with `openssl pkey -in OLD -out NEW`"
        }
        Ok(key) => return Ok(key),
        Err(_) if text.contains("CERTIFICATE-") => "is a certificate, not a private key",
        Err(_) => "is not a private key in PEM",
    };
    Err(CredentialError::new("tls-key", fault))
}

/// Pairs a certificate chain with its key, for one end to present to the other.
pub fn identity(chain: &[u8], key: &[u8]) -> Result<Arc<SingleCertAndKey>, CredentialError> {
    match CertifiedKey::from_der(certificates("tls-cert", chain)?, private_key(key)?, &provider()) {
        Ok(identity) => Ok(Arc::new(identity.into())),
        Err(rustls::Error::InconsistentKeys(_)) => {
            Err(CredentialError::new("tls-key", "does not belong to the certificate"))
        }
        Err(rustls::Error::InvalidCertificate(fault)) => {
            Err(CredentialError::new("tls-cert", &certificate_fault(&fault)))
        }
        Err(error) => Err(CredentialError::new("tls-key", &format!("is unusable: {error}"))),
    }
}

/// Completes a sentence that starts with the certificate. rustls has no variants for some
/// faults, so they are known by their text.
pub fn certificate_fault(fault: &rustls::CertificateError) -> String {
    let details = format!("{fault:?}");
    if details.contains("UnsupportedCertVersion") {
        "is of X.509 version 1; issue it again with a subjectAltName extension, which makes it version 3"
            .into()
    } else if details.contains("CaUsedAsEndEntity") {
        "is an authority's; issue one with basicConstraints=CA:FALSE".into()
    } else if details.starts_with("Expired") {
        format!("has expired ({fault})")
    } else {
        format!("is unusable: {fault}")
    }
}

/// A token without the white space around it.
pub fn token(text: &str) -> Result<&str, CredentialError> {
    let token = text.trim_start_matches(BYTE_ORDER_MARK).trim();
    let is_word = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    if is_word {
        Ok(token)
    } else {
        Err(CredentialError::new("token-file", "must be one word of printable ASCII"))
    }
}

/// Reads a token file, which has one token a line, as `TOKEN` or `NAME TOKEN`. Gives each name and token.
///
/// A line that starts with `#` is a comment, unless it is the file's only word.
pub fn token_lines(text: &str) -> Result<Vec<(Option<&str>, &str)>, CredentialError> {
    if let Ok(only) = token(text) {
        return Ok(vec![(None, only)]);
    }
    let is_name = |name: &str| {
        name.len() <= 64 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-@/".contains(&byte))
    };
    let mut tokens = Vec::new();
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let fault = |fault| CredentialError::new("token-file", &format!("on line {number} {fault}"));
        let (name, secret) =
            match line.trim_start_matches(BYTE_ORDER_MARK).split_whitespace().collect::<Vec<_>>()[..] {
                [] => continue,
                [first, ..] if first.starts_with('#') => continue,
                [secret] => (None, secret),
                [name, secret] if is_name(name) => (Some(name), secret),
                [_, _] => return Err(fault("needs a name of at most 64 letters, digits and ._-@/")),
                _ => return Err(fault("has too many words; write TOKEN or NAME TOKEN")),
            };
        if tokens.iter().any(|&(other_name, other)| other == secret && other_name != name) {
            return Err(fault("stands earlier under another name"));
        }
        tokens.push((name, token(secret).map_err(|_| fault("is not printable ASCII"))?));
    }
    if tokens.is_empty() {
        return Err(CredentialError::new("token-file", "is missing; write one word of printable ASCII"));
    }
    Ok(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_file_is_read_as_people_save_it() {
        assert_eq!(token_lines(" #released\n").unwrap(), [(None, "#released")]);
        for ending in ["\n", "\r\n", "\r"] {
            let text =
                ["\u{feff}# Two teams", "#retired", "red\tr1 ", "", "\u{feff}red r2", "plain"].join(ending);
            assert_eq!(
                token_lines(&text).unwrap(),
                [(Some("red"), "r1"), (Some("red"), "r2"), (None, "plain")]
            );
        }
    }

    #[test]
    fn a_bad_line_is_named_by_its_number_and_never_quoted() {
        for text in ["a\nthree s3cret words", "a\nna=me s3cret", "a\nname s3cretö", "red s3cret\nblue s3cret"]
        {
            let message = token_lines(text).unwrap_err().to_string();
            assert!(message.contains("line 2") && !message.contains("s3cret"), "{message}");
        }
        assert!(token_lines("# nothing yet\n").is_err());
    }
}
