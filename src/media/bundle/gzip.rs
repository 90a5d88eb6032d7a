//! Gzip files. An `.adz` is an Amiga disk in one.

use super::{Bundle, Input, MOST_BYTES, Member, check_limits};
use flate2::bufread::GzDecoder;
use flate2::{Compression, GzBuilder};
use std::io::{self, BufRead, BufReader, Read, Write};

pub(super) const ROW: Bundle = Bundle {
    id: "gzip",
    name: "gzip file",
    extensions: &[("gz", ""), ("adz", "adf")],
    is_wrapper: true,
    recognise: |head| matches!(head, [0x1F, 0x8B, 8, 0..0x20, ..]),
    read,
    folders: |_| Ok(Vec::new()),
    write: Some(write),
};

/// Unpacks each of the file's parts, and passes over any other bytes behind them. Returns their length.
fn copy(input: &mut dyn Input, to: &mut impl Write) -> io::Result<u64> {
    input.rewind()?;
    let (mut input, mut len) = (BufReader::new(input), 0);
    while len <= MOST_BYTES && input.fill_buf()?.first() == Some(&0x1F) {
        len += io::copy(&mut GzDecoder::new(&mut input).take(MOST_BYTES + 1 - len), to)?;
    }
    Ok(len)
}

fn read(input: &mut dyn Input) -> io::Result<Vec<Member>> {
    // It states no size that can be trusted, so the bytes are counted before any are kept.
    let len = copy(input, &mut io::sink())?;
    check_limits([len].into_iter())?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len as usize)?;
    copy(input, &mut bytes)?;
    Ok(vec![(String::new(), bytes)])
}

fn write(original: Option<&mut dyn Input>, members: &[Member]) -> io::Result<Vec<u8>> {
    let mut builder = GzBuilder::new();
    if let Some(header) = original.and_then(|input| GzDecoder::new(BufReader::new(input)).header().cloned()) {
        builder = header.filename().into_iter().fold(builder.mtime(header.mtime()), GzBuilder::filename);
    }
    let mut encoder = builder.write(Vec::new(), Compression::default());
    members.iter().try_for_each(|(_, bytes)| encoder.write_all(bytes))?;
    encoder.finish()
}
