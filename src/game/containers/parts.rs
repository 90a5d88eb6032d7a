//! Some bytes, as the container of the named parts that a rule cuts them into.

use super::container::{Changes, Closed, Holder};
use crate::assets::{Form, PartRule, TableRule};
use crate::game::model::{Encoding, Error, Holds, Reference, Site};
use crate::media::Changed;
use std::borrow::Cow;
use std::ops::Range;

/// A table has at most this many rows, which bounds what a wrong rule can cost.
const MOST_ROWS: usize = 1 << 16;

pub(crate) struct Part {
    pub name: String,
    pub place: Range<usize>,
    pub form: Form,
}

pub(crate) struct PartList<'a> {
    pub(super) bytes: &'a [u8],
    pub parts: Vec<Part>,
    /// The fields that follow the parts, each with the bytes that it describes. With none, no length may change.
    pub(super) fields: Vec<(Reference, Range<usize>)>,
}

pub(super) fn bad_cut(reason: impl std::fmt::Display) -> Error {
    Error::bad_asset(format!("it cannot be cut into its parts: {reason}"), None)
}

/// A part with no length reaches to the next one. Parts may overlap, as two palettes often do.
pub(super) fn at_places<'a>(rules: &[PartRule], bytes: &'a [u8]) -> Result<PartList<'a>, Error> {
    let mut parts = Vec::new();
    for rule in rules {
        let next = || {
            rules
                .iter()
                .filter(|other| !other.is_added)
                .map(|other| other.at)
                .filter(|&at| at > rule.at)
                .min()
        };
        let end = rule.bytes.map_or_else(|| next().unwrap_or(bytes.len()), |len| rule.at.saturating_add(len));
        if rule.at >= end || end > bytes.len() {
            return Err(bad_cut(format!("{:?} is empty, or passes its end at {}", rule.name, bytes.len())));
        }
        parts.push(Part { name: rule.name.clone(), place: rule.at..end, form: rule.form.clone() });
    }
    Ok(PartList { bytes, parts, fields: Vec::new() })
}

/// Each row starts a part, which reaches to the next one. Rows that are equal share a part.
pub(super) fn by_table<'a>(table: &TableRule, bytes: &'a [u8]) -> Result<PartList<'a>, Error> {
    let encoding: Encoding = serde_json::from_value(table.encoding.clone().into()).map_err(bad_cut)?;
    let stride = table.row_bytes.unwrap_or(encoding.width()).max(encoding.width());
    let mut fields = Vec::new();
    for row in 0..table.rows.min(MOST_ROWS) {
        let at = table.at.saturating_add(row.saturating_mul(stride));
        let number = bytes.get(at..).and_then(|field| encoding.read(field));
        let start = number.and_then(|number| usize::try_from(number.checked_sub(table.base)?).ok());
        match start {
            Some(start) if start <= bytes.len() => {
                fields.push((Reference::field(Holds::Address, encoding, table.base).at(at), start..start));
            }
            _ => return Err(bad_cut(format!("row {row} of its table leads outside it"))),
        }
    }
    let mut starts: Vec<_> = fields.iter().enumerate().map(|(row, (_, place))| (place.start, row)).collect();
    starts.sort_unstable();
    starts.dedup_by_key(|(start, _)| *start);
    if starts.first().zip(fields.last()).is_none_or(|(first, (field, _))| first.0 < field.range().end) {
        return Err(bad_cut("its table must have rows, and lie in front of all that they lead to"));
    }
    let mut parts = Vec::new();
    for (nth, &(start, row)) in starts.iter().enumerate().filter(|(_, (start, _))| *start < bytes.len()) {
        let end = starts.get(nth + 1).map_or(bytes.len(), |next| next.0);
        parts.push(Part { name: format!("{row:04}"), place: start..end, form: Form::default() });
    }
    Ok(PartList { bytes, parts, fields })
}

impl Holder for PartList<'_> {
    fn count(&self) -> usize {
        self.parts.len()
    }

    fn child(&self, nth: usize) -> Result<Option<Cow<'_, [u8]>>, Error> {
        Ok(self.parts.get(nth).map(|part| self.bytes[part.place.clone()].into()))
    }

    fn bytes(&self) -> &[u8] {
        self.bytes
    }

    fn close(self: Box<Self>, changes: Changes) -> Result<Closed, Error> {
        let close = if self.fields.is_empty() { Self::overlay } else { Self::lay_out };
        close(&self, changes.children).map(Closed::of)
    }
}

impl PartList<'_> {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.parts.iter().position(|part| part.name == name)
    }

    /// Writes only the bytes that differ, so that overlapping parts do not undo each other.
    fn overlay(&self, changed: Changed) -> Result<Vec<u8>, Error> {
        let mut bytes = self.bytes.to_vec();
        for (nth, new) in changed {
            let place = self.parts[nth].place.clone();
            if new.len() != place.len() {
                let reason = format!(
                    "it has {} bytes and must have {}, as it is a part that no table leads to",
                    new.len(),
                    place.len()
                );
                return Err(Error::bad_asset(reason, None));
            }
            for (at, byte) in place.zip(new).filter(|&(at, byte)| byte != self.bytes[at]) {
                bytes[at] = byte;
            }
        }
        Ok(bytes)
    }

    fn lay_out(&self, changed: Changed) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        // Where each stretch behind a change starts, before and after.
        let mut stretches = vec![(0, 0)];
        let mut done = 0;
        for (nth, new) in changed {
            let place = &self.parts[nth].place;
            bytes.extend(&self.bytes[done..place.start]);
            bytes.extend(new);
            done = place.end;
            stretches.push((done, bytes.len()));
        }
        bytes.extend(&self.bytes[done..]);

        let moved = |at: usize| {
            let (old, new) = stretches[stretches.partition_point(|&(old, _)| old <= at) - 1];
            at - old + new
        };
        for (field, place) in &self.fields {
            let position = moved(place.start);
            let site = Site { position, stream_len: moved(place.end) - position, payload_len: 0 };
            let too_narrow = || Error::bad_asset("its table cannot hold so large an offset", None);
            let new = field.bytes(&site).ok_or_else(too_narrow)?;
            bytes[moved(field.place.at)..][..new.len()].copy_from_slice(&new);
        }
        Ok(bytes)
    }
}
