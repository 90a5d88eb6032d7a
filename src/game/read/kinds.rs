//! Guesses what a payload is, to help a person find an asset.

use crate::game::stream::landmarks::is_packed;

type Test = fn(&[u8]) -> bool;

/// The first row that fits wins.
const KINDS: &[(&str, Test)] = &[
    ("rnc", is_packed),
    ("iff-picture", |it| iff(it, &[b"ILBM", b"PBM ", b"ACBM"])),
    ("iff-sound", |it| iff(it, &[b"8SVX", b"AIFF"])),
    ("iff", |it| {
        it.starts_with(b"FORM")
            && it.get(8..12).is_some_and(|kind| kind.iter().all(|byte| (b' '..=b'Z').contains(byte)))
    }),
    ("mod", |it| {
        matches!(
            it.get(1080..1084),
            Some(b"M.K." | b"M!K!" | b"FLT4" | b"FLT8" | [b'2'..=b'9', b'C', b'H', b'N'])
        )
    }),
    ("midi", |it| it.starts_with(b"MThd")),
    ("sound-bank", crate::assets::is_sound_bank),
    ("wav", |it| it.starts_with(b"RIFF") && it.get(8..12) == Some(b"WAVE")),
    ("voc", |it| it.starts_with(b"Creative Voice File")),
    ("bmp", |it| it.starts_with(b"BM") && it.get(2..6) == Some(&(it.len() as u32).to_le_bytes())),
    ("pcx", |it| it.len() > 128 && matches!(it, [10, 0 | 2..=5, 1, 1 | 2 | 4 | 8, 0, 0, 0, 0, ..])),
    ("tim", |it| matches!(it, [0x10, 0, 0, 0, 2 | 8 | 9, 0, 0, 0, ..])),
    ("flic", |it| it.len() > 128 && matches!(it[4..6], [0x11 | 0x12, 0xAF])),
    ("program", crate::media::program::has_header),
    ("chunks", |it| crate::media::chunks::read(it).is_some() || crate::assets::starts_with_file(it)),
    ("text", is_text),
    ("palette", |it| it.len() == 768 && it.iter().all(|&byte| byte < 64) && it.iter().any(|&byte| byte > 0)),
];

pub(crate) fn looks_like(payload: &[u8]) -> Option<&'static str> {
    KINDS.iter().find(|(_, test)| test(payload)).map(|(name, _)| *name)
}

fn iff(bytes: &[u8], kinds: &[&[u8; 4]]) -> bool {
    bytes.starts_with(b"FORM") && kinds.iter().any(|kind| bytes.get(8..12) == Some(*kind))
}

/// Games end strings with zeros, and spell accents with bytes over 127. So only most of it must be ASCII.
fn is_text(bytes: &[u8]) -> bool {
    /// Enough to tell, however long the payload is.
    const SAMPLE: usize = 1024;

    let sample = &bytes[..bytes.len().min(SAMPLE)];
    let percent =
        |test: fn(&u8) -> bool| 100 * sample.iter().filter(|byte| test(byte)).count() / sample.len().max(1);
    // Pictures can stay within the letters too, but they have no spaces and repeat their bytes.
    percent(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) >= 88
        && percent(u8::is_ascii_alphanumeric) >= 40
        && percent(u8::is_ascii_whitespace) >= 3
        && sample.windows(2).filter(|pair| pair[0] == pair[1] && pair[0] != b' ').count() < sample.len() / 4
}
