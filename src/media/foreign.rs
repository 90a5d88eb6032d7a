//! Archives and disk images that `rnc` does not open. An edit in one would break its own checksums.

pub(crate) struct Foreign {
    pub name: &'static str,
    pub advice: &'static str,
    recognise: fn(&[u8]) -> bool,
}

const fn row(name: &'static str, advice: &'static str, recognise: fn(&[u8]) -> bool) -> Foreign {
    Foreign { name, advice, recognise }
}

static FOREIGN: [Foreign; 8] = [
    row("a zip archive", "unzip it first", |it| it.starts_with(b"PK\x03\x04")),
    row("an lha archive", "extract it first, with `lha x` or 7-Zip", |it| {
        matches!(it, [_, _, b'-', b'l', b'h' | b'z', _, b'-', ..])
    }),
    row("a 7z archive", "extract it first, with `7z x`", |it| it.starts_with(b"7z\xBC\xAF\x27\x1C")),
    row("a gzip file, such as an .adz", "decompress it first, with `gzip -dc`", |it| {
        it.starts_with(b"\x1F\x8B\x08")
    }),
    row("a .chd image", "convert it to .cue and .bin with `chdman extractcd`", |it| {
        it.starts_with(b"MComprHD")
    }),
    row("a .dms disk", "convert it to .adf with `xdms u`", |it| it.starts_with(b"DMS!")),
    row("an .msa disk", "convert it to .st with Hatari's `hmsa`", |it| {
        matches!(it, [0x0E, 0x0F, 0, 8..=40, 0, 0 | 1, 0, 0, 0, 30..=90, ..])
    }),
    row("an .ipf disk", "convert it to .adf with HxC Floppy Emulator's software or `disk-analyse`", |it| {
        it.starts_with(b"CAPS\0\0\0\x0C")
    }),
];

pub(crate) fn recognise(bytes: &[u8]) -> Option<&'static Foreign> {
    FOREIGN.iter().find(|format| (format.recognise)(bytes))
}
