//! The flags and value types that several commands share.

use crate::report::usage;
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use rnc::{Dialect, Format, Level, Target, UnpackOptions};
use std::path::PathBuf;

/// Decimal, or hex after `0x`.
pub fn number<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let parsed = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let number = parsed.map_err(|_| "give a decimal number, or hex after 0x")?;
    T::try_from(number).map_err(|_| format!("it must fit in {} bits", 8 * size_of::<T>()))
}

/// Three characters, or six hex digits after `0x`.
pub fn signature(text: &str) -> Result<[u8; 3], String> {
    match (text.as_bytes().try_into(), number::<u32>(text).map(u32::to_be_bytes)) {
        (Ok(bytes), _) => Ok(bytes),
        (_, Ok([0, bytes @ ..])) if text.len() == 8 && text[..2].eq_ignore_ascii_case("0x") => Ok(bytes),
        _ => Err("give three characters, or 0x and six hex digits".into()),
    }
}

/// The text that [`signature`] reads, safe in any shell.
pub fn signature_text(bytes: [u8; 3]) -> String {
    match bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'.') {
        true => String::from_utf8_lossy(&bytes).into_owned(),
        false => format!("0x{:02x}{:02x}{:02x}", bytes[0], bytes[1], bytes[2]),
    }
}

/// A library enum with the names that flags and JSON give its values.
pub trait Named: Copy + PartialEq + Send + Sync + 'static {
    fn names() -> Vec<(&'static str, Self)>;

    fn flag_name(self) -> &'static str {
        Self::names().into_iter().find(|(_, value)| *value == self).expect("every value has a name").0
    }

    fn parser() -> impl TypedValueParser<Value = Self> {
        let value = |text: String| {
            Self::names().into_iter().find(|(name, _)| *name == text).expect("clap checks it").1
        };
        PossibleValuesParser::new(Self::names().into_iter().map(|(name, _)| name)).map(value)
    }
}

impl Named for Level {
    fn names() -> Vec<(&'static str, Self)> {
        vec![("fast", Self::Fast), ("normal", Self::Normal), ("max", Self::Max), ("propack", Self::ProPack)]
    }
}

impl Named for Dialect {
    fn names() -> Vec<(&'static str, Self)> {
        vec![
            ("standard", Self::Standard),
            ("first-longest", Self::FirstLongest),
            ("whole-word", Self::WholeWord),
            ("every-position", Self::EveryPosition),
        ]
    }
}

impl Named for Target {
    fn names() -> Vec<(&'static str, Self)> {
        Self::ALL.iter().map(|&target| (target.name(), target)).collect()
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FormatFlag {
    /// The 18-byte header
    Standard,
    /// The early 12-byte header, with no checksum
    Old,
    /// Not packed: the same as method 0
    Stored,
    /// The header without its first four bytes, and method 2
    NoSignature,
    /// Only the letters RN, and method 2
    NoHeader,
}

// These groups have no doc comments, as clap would show one as the summary of each command that uses it.

#[derive(Args)]
pub struct StreamFlags {
    /// The 16-bit key
    #[arg(short, long, value_name = "N", value_parser = number::<u16>)]
    pub key: Option<u16>,
    /// The style of header
    #[arg(long, value_enum)]
    pub format: Option<FormatFlag>,
    /// The three bytes that stand in place of RNC, as text or hex
    #[arg(long, value_name = "ABC", value_parser = signature, conflicts_with = "format")]
    pub signature: Option<[u8; 3]>,
    #[command(flatten)]
    pub limit: PayloadLimit,
}

#[derive(Args)]
pub struct PayloadLimit {
    /// Refuse a larger payload
    #[arg(long, value_name = "BYTES", value_parser = number::<usize>, default_value_t = 256 << 20)]
    pub max_payload: usize,
}

impl PayloadLimit {
    pub fn options(&self) -> UnpackOptions {
        UnpackOptions::new().max_payload(self.max_payload)
    }
}

impl StreamFlags {
    pub fn format(&self) -> Option<Format> {
        let changed =
            |bytes| if bytes == *b"RNC" { Format::Standard } else { Format::ChangedSignature(bytes) };
        self.signature.map(changed).or(self.format.map(|flag| match flag {
            FormatFlag::Standard | FormatFlag::Stored => Format::Standard,
            FormatFlag::Old => Format::Old,
            FormatFlag::NoSignature => Format::NoSignature,
            FormatFlag::NoHeader => Format::NoHeader,
        }))
    }

    /// The format and the limit. The key is left to the key ring.
    pub fn options(&self) -> UnpackOptions {
        self.format().into_iter().fold(self.limit.options(), UnpackOptions::format)
    }

    /// For the commands that search an image.
    pub fn check_searchable(&self) -> Result<()> {
        match self.format {
            Some(_) => {
                usage("a search takes no --format: it finds every form that has a signature, and no other")
            }
            None => Ok(()),
        }
    }
}

#[derive(Args)]
pub struct ReportInputs {
    /// Files, folders, or - for stdin
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Taken for habit's sake: folders are always searched to the bottom
    #[arg(short, long, hide = true)]
    recursive: bool,
}

#[derive(Args)]
pub struct OffsetFlag {
    /// Read the stream that starts at this byte
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    pub offset: Option<u64>,
}

#[derive(Args)]
pub struct TargetFlag {
    /// Fail unless this decoder can load the stream
    #[arg(short, long, value_parser = Target::parser())]
    pub target: Option<Target>,
}
