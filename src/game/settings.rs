//! How a manifest writes the way in which a stream is packed.

use super::manifest::optional_number;
use crate::{Format, Method, PackOptions};
use serde::{Deserialize, Serialize};

/// What a replacement must keep, because the game can tell.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "Fields", try_from = "Fields")]
pub(super) struct Settings {
    pub format: Format,
    pub method: Method,
    pub key: Option<u16>,
    pub lock: bool,
    pub window: Option<usize>,
}

impl Settings {
    pub fn of(header: &crate::Header, key: Option<u16>, window: Option<usize>) -> Self {
        Self { format: header.format, method: header.method, key, lock: header.locked, window }
    }

    pub fn pack_options(&self) -> PackOptions {
        let options = PackOptions::new().format(self.format).method(self.method).lock(self.lock);
        // The limit was applied when the payload was read.
        PackOptions { window: self.window, ..options.key(self.key.unwrap_or(0)).max_payload(usize::MAX) }
    }

    pub fn is_in_version_1(&self) -> bool {
        use Format::*;
        matches!(self.format, Standard | Old | ChangedSignature(_) | NoSignature | NoHeader)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    format: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
    method: u8,
    #[serde(default, deserialize_with = "optional_number")]
    key: Option<u16>,
    lock: bool,
    #[serde(default, deserialize_with = "optional_number")]
    window: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    block_kib: Option<u8>,
}

impl From<Settings> for Fields {
    fn from(Settings { format, method, key, lock, window }: Settings) -> Self {
        let block_kib = if let Format::Indexed { block_kib, .. } = format { Some(block_kib) } else { None };
        Self {
            format: format.name().into(),
            signature: format.signature_text(),
            method: method as u8,
            key,
            lock,
            window,
            block_kib,
        }
    }
}

impl TryFrom<Fields> for Settings {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        let mut format = match &fields.signature {
            Some(text) => Format::with_signature(text).filter(|format| format.name() == fields.format),
            None => Format::NAMED.iter().copied().find(|format| format.name() == fields.format),
        };
        if let (Some(Format::Indexed { block_kib, .. }), Some(given)) = (&mut format, fields.block_kib) {
            *block_kib = given;
        }
        let format = format.ok_or_else(|| format!("unknown format {:?}", fields.format))?;
        let method =
            Method::try_from(fields.method).map_err(|_| format!("unknown method {}", fields.method))?;
        Ok(Self { format, method, key: fields.key, lock: fields.lock, window: fields.window })
    }
}
