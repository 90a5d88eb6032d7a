//! The short names that flags, manifests and the front ends share.

use crate::{Dialect, Format, Hazard, Level, Target};
use alloc::string::String;
use core::fmt;

/// An enum whose values have names, for flags, files and every front end.
pub trait Named: Copy + Send + Sync + 'static {
    /// Every value.
    const VALUES: &[Self];
    /// The name of one.
    const NAME: fn(Self) -> &'static str;
    /// Other names, each with the name that it stands for.
    const ALIASES: &[(&str, &str)] = &[];

    /// The value with this name, or a sentence that lists the names.
    fn named(name: &str) -> Result<Self, String> {
        let own = Self::ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, own)| own);
        Self::VALUES.iter().copied().find(|&value| Self::NAME(value) == own).ok_or_else(|| {
            let names: alloc::vec::Vec<_> = Self::VALUES.iter().copied().map(Self::NAME).collect();
            format!("{name:?} is not one of {}", names.join(", "))
        })
    }
}

impl Named for Level {
    const VALUES: &[Self] = Self::ALL;
    const NAME: fn(Self) -> &'static str = Self::name;
}

impl Named for Dialect {
    const VALUES: &[Self] = Self::ALL;
    const NAME: fn(Self) -> &'static str = Self::name;
}

impl Named for Target {
    const VALUES: &[Self] = Self::ALL;
    const NAME: fn(Self) -> &'static str = Self::name;
}

impl Named for Format {
    const VALUES: &[Self] = Self::NAMED;
    const NAME: fn(Self) -> &'static str = Self::name;
}

/// "1 byte", "2 bytes".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Level {
    /// Every level.
    pub const ALL: &[Self] = &[Self::Fast, Self::Normal, Self::Max, Self::ProPack];

    /// Its short name, such as `max`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Normal => "normal",
            Self::Max => "max",
            Self::ProPack => "propack",
        }
    }
}

impl Dialect {
    /// Every dialect.
    pub const ALL: &[Self] =
        &[Self::Standard, Self::FirstLongest, Self::WholeWord, Self::EveryPosition, Self::Mkst];

    /// Its short name, such as `whole-word`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::FirstLongest => "first-longest",
            Self::WholeWord => "whole-word",
            Self::EveryPosition => "every-position",
            Self::Mkst => "mkst",
        }
    }
}

impl Format {
    /// Every format that its [name](Self::name) alone describes.
    pub const NAMED: &[Self] = &[
        Self::Standard,
        Self::Old,
        Self::NoSignature,
        Self::NoHeader,
        Self::KeyInside,
        Self::Bare,
        Self::ByteSum,
        Self::LittleEndian,
        Self::INDEXED,
        Self::Indexed { block_kib: 4, counts_header: true },
        Self::Rnx { byte_sum: true },
        Self::Rnx { byte_sum: false },
    ];

    /// Its short name, such as `no-header`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Old => "old",
            Self::ChangedSignature(_) => "changed-signature",
            Self::NoSignature => "no-signature",
            Self::NoHeader => "no-header",
            Self::KeyInside => "key-inside",
            Self::Bare => "bare",
            Self::ByteSum => "byte-sum",
            Self::LittleEndian => "little-endian",
            Self::Indexed { counts_header: false, .. } => "indexed",
            Self::Indexed { counts_header: true, .. } => "indexed-total",
            Self::Rnx { byte_sum: true } => "rnx",
            Self::Rnx { byte_sum: false } => "rnx-crc",
        }
    }

    /// The format with this signature: three characters, or `0x` and six hex digits.
    pub fn with_signature(text: &str) -> Option<Self> {
        let hex = text.get(2..).filter(|digits| digits.len() == 6 && text[..2].eq_ignore_ascii_case("0x"));
        let signature =
            match hex.and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(u32::to_be_bytes) {
                Some([_, signature @ ..]) => signature,
                None => text.as_bytes().try_into().ok()?,
            };
        Some(if signature == *b"RNC" { Self::Standard } else { Self::ChangedSignature(signature) })
    }

    /// A changed signature as [`Self::with_signature`] reads it, safe in any shell.
    pub fn signature_text(self) -> Option<String> {
        let Self::ChangedSignature(bytes @ [a, b, c]) = self else { return None };
        Some(match bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'.') {
            true => String::from_utf8_lossy(&bytes).into_owned(),
            false => format!("0x{a:02x}{b:02x}{c:02x}"),
        })
    }
}

/// The numbers, the rule and the cure.
impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} [{}]. Cure: {}", self.problem, self.rule, self.cure)
    }
}
