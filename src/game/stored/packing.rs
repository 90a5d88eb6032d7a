//! How a manifest writes the way in which a stream is packed.

use super::schema::SettingsRecord;
use crate::game::model::Settings;
use crate::{Format, Method, Named};

impl From<Settings> for SettingsRecord {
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

impl TryFrom<SettingsRecord> for Settings {
    type Error = String;

    fn try_from(fields: SettingsRecord) -> Result<Self, String> {
        let mut format = match &fields.signature {
            Some(text) => Format::with_signature(text).filter(|format| format.name() == fields.format),
            None => Format::named(&fields.format).ok(),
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
