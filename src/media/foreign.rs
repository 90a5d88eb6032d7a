//! Archives, disk images and packed files that `rnc` does not open. An edit in one would break its own checksums.

pub(crate) struct Foreign {
    pub name: &'static str,
    pub advice: &'static str,
    recognise: fn(&[u8]) -> bool,
}

const fn row(name: &'static str, advice: &'static str, recognise: fn(&[u8]) -> bool) -> Foreign {
    Foreign { name, advice, recognise }
}

static FOREIGN: &[Foreign] = &[
    row("an archive or a compressed file inside an image", "take it out first", |it| {
        super::bundle::recognise(it).is_some()
    }),
    row("a self-extracting archive", "extract it first, with `7z x`", is_self_extracting),
    row("a .rar archive", "extract it first, with `unrar x` or 7-Zip", |it| it.starts_with(b"Rar!\x1A\x07")),
    row("an .arj archive", "extract it first, with `arj x` or 7-Zip", is_arj),
    row("an .lzx archive", "extract it first, with `unar`", |it| matches!(it, [b'L', b'Z', b'X', 0..=3, ..])),
    row("a tar, xz, bzip2 or zstd file", "extract it first, with `7z x`", |it| {
        it.get(257..262) == Some(b"ustar")
            || it.starts_with(b"BZh") && it.get(4..10) == Some(b"1AY&SY")
            || [&b"\xFD7zXZ\0"[..], b"\x28\xB5\x2F\xFD"].iter().any(|start| it.starts_with(start))
    }),
    row("a .chd image", "convert it to .cue and .bin with `chdman extractcd`", |it| {
        it.starts_with(b"MComprHD")
    }),
    row("an .ecm image", "restore it first, with `unecm`", |it| it.starts_with(b"ECM\0")),
    row("a .dms disk", "convert it to .adf with `xdms u`", |it| it.starts_with(b"DMS!")),
    row("an .ipf disk", "convert it to .adf with HxC Floppy Emulator's software or `disk-analyse`", |it| {
        it.starts_with(b"CAPS\0\0\0\x0C")
    }),
    row("an extended .adf disk", "convert it to a plain .adf with HxC Floppy Emulator's software", |it| {
        it.starts_with(b"UAE-1ADF") || it.starts_with(b"UAE--ADF")
    }),
    row("an .stx disk", "convert it to .st with HxC Floppy Emulator's software", |it| {
        it.starts_with(b"RSY\0\x03\0")
    }),
    row(
        "an Amiga hard disk (.hdf)",
        "copy its files to a folder with `xdftool DISK unpack FOLDER`",
        super::amiga::is_hard_disk,
    ),
];

/// Its first header is followed by its own CRC-32.
fn is_arj(bytes: &[u8]) -> bool {
    let len = super::little_endian(bytes, 2, 2);
    let header = bytes.strip_prefix(b"\x60\xEA").and_then(|rest| rest.get(2..2 + len)).filter(|_| len >= 30);
    header.is_some_and(|header| crc32fast::hash(header) as usize == super::little_endian(bytes, 4 + len, 4))
}

/// Code, and then a zip, whose last record says how long the comment behind it is.
fn is_self_extracting(bytes: &[u8]) -> bool {
    const LAST_RECORD: usize = 22;

    let end = &bytes[bytes.len().saturating_sub(1 << 12)..];
    memchr::memmem::rfind(end, b"PK\x05\x06").is_some_and(|at| {
        let is_last = at + LAST_RECORD + super::little_endian(end, at + LAST_RECORD - 2, 2) <= end.len();
        is_last && memchr::memmem::find(bytes, b"PK\x01\x02").is_some()
    })
}

pub(crate) fn recognise(bytes: &[u8]) -> Option<&'static Foreign> {
    FOREIGN.iter().find(|format| (format.recognise)(bytes))
}

/// The other packer of the time that a file starts with the signature of.
pub(crate) fn other_packer(file: &[u8]) -> Option<&'static str> {
    const PACKERS: [(&[u8], &str); 6] = [
        (b"PP20", "PowerPacker"),
        (b"PP11", "PowerPacker"),
        (b"IMP!", "Imploder"),
        (b"ATN!", "Imploder"),
        (b"ICE!", "Pack-Ice"),
        (b"CrM", "Crunch-Mania"),
    ];
    PACKERS.iter().find(|(signature, _)| file.starts_with(signature)).map(|(_, name)| *name)
}
