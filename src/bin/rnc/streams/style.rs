//! How a stream is packed, as far as its game can tell: what a replacement must keep.

use super::reader::Opened;
use crate::flags::{signature, signature_text};
use anyhow::Result;
use rnc::{Format, Header, Method, PackOptions, UnpackOptions};
use serde::{Deserialize, Serialize};

const CHANGED_SIGNATURE: &str = "changed-signature";
const FORMAT_NAMES: [(&str, Format); 4] = [
    ("standard", Format::Standard),
    ("old", Format::Old),
    ("no-signature", Format::NoSignature),
    ("no-header", Format::NoHeader),
];

pub fn format_name(format: Format) -> &'static str {
    FORMAT_NAMES.iter().find(|(_, known)| *known == format).map_or(CHANGED_SIGNATURE, |(name, _)| name)
}

/// The name that results show, which also tells a stored stream.
pub fn kind_name(header: &Header) -> &'static str {
    if header.method == Method::Stored { "stored" } else { format_name(header.format) }
}

/// "method 1", "old method 2, keyed".
pub fn describe(header: &Header) -> String {
    let method = header.method as u8;
    let mut text = match (header.format, header.method) {
        (_, Method::Stored) => "stored".into(),
        (Format::Standard, _) => format!("method {method}"),
        (Format::ChangedSignature(bytes), _) => {
            format!("method {method}, signature {}", signature_text(bytes))
        }
        (format, _) => format!("{} method {method}", format_name(format)),
    };
    text.extend(header.keyed.then_some(", keyed"));
    text.extend(header.locked.then_some(", locked"));
    text
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Fields", try_from = "Fields")]
pub struct Style {
    pub format: Format,
    pub method: Method,
    pub key: Option<u16>,
    pub lock: bool,
    pub window: Option<usize>,
}

impl Style {
    /// All that the header shows, which leaves the window at its widest.
    pub fn of(header: &Header, key: Option<u16>) -> Self {
        Self { format: header.format, method: header.method, key, lock: header.locked, window: None }
    }

    pub fn like(stream: &[u8], opened: &Opened) -> Result<Self> {
        Ok(Self {
            window: rnc::narrow_window(stream, &opened.options)?,
            ..Self::of(&opened.header, opened.key)
        })
    }

    pub fn pack_options(&self) -> PackOptions {
        let options = PackOptions::new().format(self.format).method(self.method).lock(self.lock);
        // The limit was applied when the payload was read.
        self.window
            .into_iter()
            .fold(options.key(self.key.unwrap_or(0)).max_payload(usize::MAX), PackOptions::window)
    }

    pub fn unpack_options(&self) -> UnpackOptions {
        UnpackOptions::new().format(self.format).key(self.key.unwrap_or(0)).max_payload(usize::MAX)
    }
}

/// A [`Style`] as a manifest holds it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    format: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
    method: u8,
    key: Option<u16>,
    lock: bool,
    window: Option<usize>,
}

impl From<Style> for Fields {
    fn from(Style { format, method, key, lock, window }: Style) -> Self {
        let signature =
            if let Format::ChangedSignature(bytes) = format { Some(signature_text(bytes)) } else { None };
        Self { format: format_name(format).into(), signature, method: method as u8, key, lock, window }
    }
}

impl TryFrom<Fields> for Style {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        let format = match (FORMAT_NAMES.iter().find(|(name, _)| *name == fields.format), fields.signature) {
            (Some(&(_, format)), None) => format,
            (None, Some(text)) if fields.format == CHANGED_SIGNATURE => {
                Format::ChangedSignature(signature(&text)?)
            }
            _ => return Err(format!("unknown format {:?}", fields.format)),
        };
        let method =
            Method::try_from(fields.method).map_err(|_| format!("unknown method {}", fields.method))?;
        Ok(Self { format, method, key: fields.key, lock: fields.lock, window: fields.window })
    }
}
