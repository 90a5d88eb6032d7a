//! The flags and value types that several commands share.

use crate::game::ReadOptions;
use crate::{Format, Named, Target, UnpackOptions, Watcher};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use std::ops::Range;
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

/// A number of bytes, with K or M behind it for KiB or MiB.
pub fn size(text: &str) -> Result<usize, String> {
    let lower = text.to_ascii_lowercase();
    let units = [("k", 10), ("kb", 10), ("kib", 10), ("m", 20), ("mb", 20), ("mib", 20)];
    let (digits, shift) = units
        .into_iter()
        .find_map(|(unit, shift)| Some((lower.strip_suffix(unit)?, shift)))
        .unwrap_or((&lower, 0));
    number::<usize>(digits)?.checked_mul(1 << shift).ok_or("it is too large".into())
}

pub fn range(text: &str) -> Result<Range<usize>, String> {
    let (start, end) = text.split_once('-').ok_or("give two offsets, such as 0x8000-0x10000")?;
    Some(number(start)?..number(end)?)
        .filter(|range| !range.is_empty())
        .ok_or("END must lie behind START".into())
}

fn signature(text: &str) -> Result<Format, &'static str> {
    Format::with_signature(text).ok_or("give three characters, or 0x and six hex digits")
}

/// Gives a flag the names of a library enum.
pub trait Parsed: Named {
    fn parser() -> impl TypedValueParser<Value = Self> {
        let possible = |value: Self| {
            let aliases = Self::ALIASES.iter().filter(|(_, name)| *name == Self::NAME(value));
            PossibleValue::new(Self::NAME(value)).aliases(aliases.map(|(alias, _)| *alias))
        };
        let value = |text: String| Self::named(&text).expect("clap checks it");
        PossibleValuesParser::new(Self::VALUES.iter().copied().map(possible)).map(value)
    }
}

impl<T: Named> Parsed for T {}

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
    /// Method 2's bits alone
    Bare,
    /// With the key in the stream
    KeyInside,
    /// With a byte sum in place of the CRCs
    ByteSum,
    /// With little-endian numbers in the header
    LittleEndian,
    /// Blocks of 4 KiB behind a table: method byte 0x81 or 0x82
    Indexed,
    /// The same, with a packed length that counts the header
    IndexedTotal,
    /// A chain of 16 KiB pages with byte sums
    Rnx,
    /// The same, with CRCs
    RnxCrc,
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
    pub signature: Option<Format>,
    /// Read a stream whose CRC is wrong, with a warning
    #[arg(long)]
    pub ignore_crc: bool,
    #[command(flatten)]
    pub limit: PayloadLimit,
}

#[derive(Args)]
pub struct PayloadLimit {
    /// Refuse a larger payload
    #[arg(long, value_name = "BYTES", value_parser = number::<usize>, default_value_t = UnpackOptions::DEFAULT_MAX_PAYLOAD)]
    pub max_payload: usize,
}

impl PayloadLimit {
    pub fn options(&self) -> UnpackOptions {
        UnpackOptions::new().max_payload(self.max_payload)
    }
}

impl StreamFlags {
    pub fn format(&self) -> Option<Format> {
        let named = |flag: FormatFlag| {
            let flag = flag.to_possible_value().expect("none is hidden");
            Format::named(flag.get_name()).unwrap_or_default()
        };
        self.signature.or(self.format.map(named))
    }

    pub fn options(&self) -> UnpackOptions {
        let options = self.options_of_any_format();
        self.format().map_or(options.clone(), |format| options.format(format))
    }

    pub fn options_of_any_format(&self) -> UnpackOptions {
        let options = self.limit.options().ignore_crc(self.ignore_crc);
        self.key.map_or(options.clone(), |key| options.key(key))
    }
}

#[derive(Args)]
pub struct FlatFlag {
    /// Read each file as plain bytes, even if it is a disk, a dump or an archive
    #[arg(long)]
    pub flat: bool,
}

#[derive(Args)]
pub struct SearchFlags {
    #[command(flatten)]
    pub flat: FlatFlag,
    #[command(flatten)]
    pub stream: StreamFlags,
    /// Refuse if all the payloads together are larger
    #[arg(long, value_name = "BYTES", value_parser = number::<u64>, default_value_t = ReadOptions::DEFAULT_MAX_TOTAL)]
    max_total: u64,
}

impl SearchFlags {
    pub fn options<'a>(&self, watcher: Option<Watcher<'a>>) -> ReadOptions<'a> {
        let mut options = ReadOptions::default();
        (options.unpack, options.flat) = (self.stream.options(), self.flat.flat);
        (options.max_total, options.watcher) = (self.max_total, watcher);
        options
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
