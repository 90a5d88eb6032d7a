//! Finds the length of a row of records, and its texts, for a user to start from.

use crate::assets::Encoding;
use crate::assets::kinds::Records;
use crate::assets::kinds::records::Field;

const LONGEST_ROW: usize = 4096;

/// Rows that leave more than this over are too unlikely.
const LONGEST_HEADER: usize = 64;

/// So many bytes are compared, and so many rows are searched for texts.
const SAMPLE: usize = 32 << 10;
const ROWS_SEARCHED: usize = 256;

/// A row with more single bytes than this gets only its texts.
const MOST_BYTES: usize = 128;

/// Two standard deviations of a share of equal bytes, times the root of their number.
const SURPRISE_BY_CHANCE: f32 = 1.0;

/// The distance at which bytes are most often equal. Its multiples are as good, so the shortest near the best wins.
fn row_len(bytes: &[u8], may_have_header: bool) -> Option<usize> {
    let sameness = |len: usize| {
        let pairs = bytes.iter().zip(&bytes[len..]).take(SAMPLE);
        pairs.clone().filter(|(a, b)| a == b).count() as f32 / pairs.len() as f32
    };
    let most_over = if may_have_header { LONGEST_HEADER } else { LONGEST_HEADER / 4 };
    let lens = (2..=LONGEST_ROW.min(bytes.len() / 2)).filter(|len| bytes.len() % len <= most_over);
    let all: Vec<_> = lens.map(|len| (len, sameness(len))).collect();
    let usual = all.iter().map(|(_, sameness)| sameness).sum::<f32>() / all.len() as f32;
    // A long distance in a short file has few pairs, which chance makes equal more easily.
    let surprise =
        |&(len, sameness): &(usize, f32)| (sameness - usual) * (SAMPLE.min(bytes.len() - len) as f32).sqrt();
    let best = all.iter().max_by(|a, b| surprise(a).total_cmp(&surprise(b)))?;
    let least = 0.9 * surprise(best) - SURPRISE_BY_CHANCE;
    all.iter().find(|it| best.0 % it.0 == 0 && surprise(it) >= least).map(|(len, _)| *len)
}

/// The length of the field at `at`, if most rows have a text there.
fn text_len(rows: &[&[u8]], at: usize) -> Option<usize> {
    let is_letter = |byte: &&u8| matches!(**byte, b' '..=b'~' | 0x80..=0xFC);
    let lens: Vec<_> = rows.iter().map(|row| row[at..].iter().take_while(is_letter).count()).collect();
    let is_text =
        |(row, len): &(&&[u8], &usize)| **len >= 3 && row[at..at + 3].iter().any(u8::is_ascii_graphic);
    let texts = rows.iter().zip(&lens).filter(is_text).count();
    if 4 * texts < 3 * rows.len() {
        return None;
    }
    // The number behind a text that fills its field may look like a letter, but not in the rows whose text has ended.
    let is_inside = |nth: &usize| {
        let strays = rows.iter().zip(&lens).filter(|&(row, len)| len <= nth && row[at + nth] != 0).count();
        2 * strays <= lens.iter().filter(|&len| len <= nth).count()
    };
    let longest = lens.iter().max().copied().unwrap_or(0);
    Some((0..(longest + 1).min(rows[0].len() - at)).take_while(is_inside).count())
}

/// The keys that `ruled` leaves open.
pub fn records(bytes: &[u8], ruled: &Records) -> Option<Records> {
    let behind_header = bytes.get(ruled.skip.unwrap_or(0)..)?;
    let of_count = ruled.rows.and_then(|rows| behind_header.len().checked_div(rows));
    let row_bytes = ruled.row_bytes.or(of_count).or_else(|| row_len(behind_header, ruled.skip.is_none()))?;
    let left_over = bytes.len().checked_rem(row_bytes)?;
    let skip = ruled.skip.unwrap_or(if ruled.rows.is_none() { left_over } else { 0 });
    let rows: Vec<_> = bytes[skip..]
        .chunks_exact(row_bytes)
        .take(ruled.rows.unwrap_or(usize::MAX).min(ROWS_SEARCHED))
        .collect();
    let mut fields = Vec::new();
    let mut at = 0;
    while at < row_bytes && !rows.is_empty() {
        let text = text_len(&rows, at).filter(|&len| len >= 3);
        let name = format!("{}-{at}", if text.is_some() { "text" } else { "byte" });
        fields.push(Field {
            name,
            at,
            text,
            encoding: text.is_none().then_some(Encoding::U8),
            ..Field::default()
        });
        at += text.unwrap_or(1);
    }
    if fields.iter().filter(|field| field.text.is_none()).count() > MOST_BYTES {
        fields.retain(|field| field.text.is_some() || field.at == 0);
    }
    Some(Records {
        skip: (skip > 0).then_some(skip),
        row_bytes: Some(row_bytes),
        fields: Some(fields),
        ..Records::default()
    })
}

#[test]
fn a_row_is_neither_two_rows_that_are_alike_by_chance_nor_one_of_its_own_rows() {
    let names = "Sword Axe Lantern Bow Mace Rope Shield Key Torch Helmet Boots Map Flask Net".split(' ');
    let items = names
        .zip(1..)
        .flat_map(|(name, price)| format!("{name:\0<9}").into_bytes().into_iter().chain([price]));
    assert_eq!(row_len(&Vec::from_iter(items), true), Some(10));

    // Each team has eight players of 16 bytes, whose first three bytes go by their place in it.
    let byte = |at: u32| match at % 16 {
        0..3 => (at % 128) as u8,
        3..5 => (at.wrapping_mul(at).wrapping_mul(0x9E37_79B1) >> 24) as u8,
        field => field as u8,
    };
    assert_eq!(row_len(&Vec::from_iter((0..40 * 128).map(byte)), true), Some(128));
}
