//! What the stored text files share.

use serde::Deserialize;

/// The text of a file that a user may have saved. Notepad puts a mark in front.
pub(crate) fn text_of(bytes: &[u8]) -> Result<&str, &'static str> {
    match std::str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(text.trim_start_matches('\u{feff}')),
        _ => Err("it must be saved as UTF-8"),
    }
}

/// It is read first, as the other fields of a later version cannot be.
#[derive(Deserialize)]
pub(crate) struct Versioned {
    pub version: u64,
}

/// Refuses a stored file of a version that is not one of the first `newest`.
pub(crate) fn check_version(version: u64, newest: u64) -> Result<(), String> {
    if (1..=newest).contains(&version) {
        return Ok(());
    }
    Err(format!("it has version {version}, and this rnc reads up to version {newest}: try a newer rnc"))
}

/// A name as TOML quotes it.
pub(crate) fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}
