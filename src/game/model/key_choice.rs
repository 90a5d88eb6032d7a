//! The keys that remain possible for a stream.

use crate::Keys;
use std::fmt;

/// The most keys that a message lists.
const FEW: usize = 16;

/// What ruled out keys that a stream's own checksum allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evidence {
    /// The other streams share the key.
    OtherStreams,
    /// Only this key gives a payload that packs to the same bytes.
    Repacking,
}

/// The keys that remain possible for a stream. It displays as a list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeyChoice {
    pub(crate) fitting: Keys,
    pub(crate) narrowed: Option<(Vec<u16>, Evidence)>,
}

impl KeyChoice {
    pub(crate) fn any_of(fitting: Keys) -> Self {
        Self { fitting, narrowed: None }
    }

    /// The keys, lowest first. There is at least one.
    pub fn iter(&self) -> Box<dyn Iterator<Item = u16> + '_> {
        match &self.narrowed {
            Some((keys, _)) => Box::new(keys.iter().copied()),
            None => Box::new(self.fitting.iter()),
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.narrowed.as_ref().map_or(self.fitting.count(), |(keys, _)| keys.len())
    }

    /// Whether they all give one payload.
    pub fn same_payload(&self) -> bool {
        match &self.narrowed {
            Some((keys, _)) => keys.iter().all(|&key| self.fitting.same_payload(keys[0], key)),
            None => self.fitting.agree(),
        }
    }

    /// Why other keys that fit the checksum are not among them.
    pub fn evidence(&self) -> Option<Evidence> {
        self.narrowed.as_ref().map(|(_, evidence)| *evidence)
    }

    pub(crate) fn first(&self) -> u16 {
        self.iter().next().expect("there is at least one")
    }

    pub(crate) fn explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.count(), self.evidence()) {
            (1, None) => write!(f, "recovered key {self}"),
            (1, Some(Evidence::OtherStreams)) => {
                write!(f, "recovered key {self}, which the other files share")
            }
            (1, Some(Evidence::Repacking)) => {
                write!(
                    f,
                    "recovered key {self}: the only one of {} that repacks to the same bytes",
                    Self::any_of(self.fitting.clone())
                )
            }
            _ => write!(f, "these keys all give the same payload: {self}"),
        }
    }
}

impl fmt::Display for KeyChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let listed: Vec<_> = self.iter().take(FEW).map(|key| format!("{key:#06x}")).collect();
        f.write_str(&listed.join(", "))?;
        if self.count() > FEW { write!(f, " and {} more", self.count() - FEW) } else { Ok(()) }
    }
}
