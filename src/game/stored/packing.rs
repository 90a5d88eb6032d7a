//! How a manifest writes the way in which a stream is packed.

use super::schema::PackingRecord;
use crate::game::model::Packing;
use crate::{Format, Method, Named};

impl From<Packing> for PackingRecord {
    fn from(Packing { format, method, key, lock, window }: Packing) -> Self {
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

impl TryFrom<PackingRecord> for Packing {
    type Error = String;

    fn try_from(fields: PackingRecord) -> Result<Self, String> {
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
