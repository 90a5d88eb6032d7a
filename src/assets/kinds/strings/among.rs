//! Finds the strings that lie among code and data. A table, a relocation and an instruction are no part of any.

use super::words::{self, Wording};
use crate::analyze::scan::sound_streams;
use crate::assets::Encoding::{U16Be, U16Le, U32Be, U32Le};
use crate::assets::cut::LONGEST_HEADER;
use crate::assets::letters::Letters;
use crate::media::program::{self, Relocated};
use crate::media::{big_endian, gaps};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// The instructions of the 68000 that data may follow, as a mask, its bits and their length: `rts`, `rte`, `nop`,
/// `bra.w`, `bra.s`, and `jmp` in each of its forms.
const LAST_INSTRUCTIONS: [(usize, usize, usize); 9] = [
    (0xFFFF, 0x4E75, 2),
    (0xFFFD, 0x4E71, 2),
    (0xFFFF, 0x6000, 4),
    (0xFF01, 0x6000, 2),
    (0xFFF8, 0x4ED0, 2),
    (0xFFFF, 0x4EF9, 6),
    (0xFFF8, 0x4EE8, 4),
    (0xFFF0, 0x4EF0, 4),
    (0xFFFF, 0x4EB9, 6),
];

/// The words that start as `rts` does.
const LIKE_RTS: [&[u8]; 6] = [b"Num", b"Null", b"Nuev", b"Nuov", b"Nucl", b"Nur "];

/// Many programs end a string or a line with this byte.
const OTHER_END: u8 = 0xFF;

/// Strings with no more bytes between them belong to one list.
const ONE_LIST: usize = 3;

/// Code may spell so many letters, if its other bytes pass for accents or stand in front of those.
const LONGEST_BY_CHANCE: usize = 8;

/// The runs of numbers that rise by small steps, as offsets do.
fn rising_tables(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut tables = Vec::new();
    for (encoding, fewest, longest_step) in
        [(U16Be, 6, 1 << 10), (U16Le, 6, 1 << 10), (U32Be, 3, 1 << 16), (U32Le, 3, 1 << 16)]
    {
        let width = encoding.width();
        for first in (0..width).step_by(2) {
            let numbers: Vec<_> = bytes
                .get(first..)
                .unwrap_or_default()
                .chunks_exact(width)
                .filter_map(|field| encoding.read(field))
                .collect();
            let mut start = first;
            // No machine of these has addresses that are letters throughout.
            for run in numbers.chunk_by(|a, b| (0..longest_step).contains(&(b - a)) && *b < 1 << 24) {
                let end = start + run.len() * width;
                let is_text =
                    || bytes[start..end].iter().all(|byte| byte.is_ascii_graphic() || *byte == b' ');
                if run.windows(2).filter(|pair| pair[0] < pair[1]).count() + 1 >= fewest && !is_text() {
                    tables.push(start..end);
                }
                start = end;
            }
        }
    }
    tables
}

/// The stretches in which strings may lie, behind a header of `skip` bytes.
fn stretches(letters: &Letters, bytes: &[u8], skip: usize) -> Vec<Range<usize>> {
    let streams = sound_streams(bytes, &Default::default()).map(|(at, header)| at..at + header.stream_len());
    let mut taken: Vec<_> = streams.chain(std::iter::once(0..skip.min(bytes.len()))).collect();
    // In another alphabet, any letters may look like a table.
    if letters.is_like_ascii() {
        // The first number of a table may look as if it began with the end of a string.
        let without_end = |table: Range<usize>| table.start + usize::from(bytes[table.start] == 0)..table.end;
        taken.extend(rising_tables(bytes).into_iter().map(without_end));
    }
    if let Some(program) = program::relocated(bytes) {
        taken.extend(gaps(program.loaded, bytes.len()));
        taken.extend(program.addresses.iter().map(|&(at, _)| at..at + 4));
    }
    gaps(taken, bytes.len())
}

/// Each string in `stretches` that has an end, without that.
pub(super) fn pieces(letters: &Letters, bytes: &[u8], stretches: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut all = Vec::new();
    for stretch in stretches {
        let mut start = stretch.start;
        while let Some(end) = letters.end_of(&bytes[..stretch.end], start) {
            all.push(start..end.start);
            start = end.end;
        }
    }
    all
}

/// The strings of a list whose places must stay. What lies in front of its table is a header.
pub(super) fn listed(letters: &Letters, bytes: &[u8], skip: usize) -> Vec<Range<usize>> {
    let is_header = |table: &Range<usize>| table.start < LONGEST_HEADER && letters.is_like_ascii();
    let header_end = rising_tables(&bytes[..bytes.len().min(2 * LONGEST_HEADER)])
        .into_iter()
        .filter(is_header)
        .map(|table| table.start)
        .min();
    let mut all = pieces(letters, bytes, &stretches(letters, bytes, skip.max(header_end.unwrap_or(0))));
    // A number may end in a byte that looks like a letter, with a mark between that and the words.
    for piece in all.iter_mut().filter(|_| letters.is_like_ascii()) {
        if let [b' '..=b'~', 0x01..=0x08 | 0xF0..=0xFF, b'A'..=b'Z', ..] = bytes[piece.clone()] {
            piece.start += 2;
        }
    }
    all.retain(|piece| piece.len() > 1);
    all
}

/// The places whose addresses a program for the 68000 takes.
fn targets(bytes: &[u8]) -> BTreeSet<usize> {
    let relocated =
        program::relocated(bytes).map(|Relocated { addresses, .. }| addresses).unwrap_or_default();
    let by_distance = (0..bytes.len().saturating_sub(3)).step_by(2).filter_map(|at| {
        let opcode = big_endian(bytes, at, 2);
        let is_lea_or_pea = opcode & 0xF1FF == 0x41FA || opcode == 0x487A;
        is_lea_or_pea
            .then(|| (at + 2).checked_add_signed(isize::from(big_endian(bytes, at + 2, 2) as i16)))?
    });
    relocated.into_iter().map(|(_, to)| to).chain(by_distance).collect()
}

struct Found {
    place: Range<usize>,
    wording: Wording,
    /// Something that is no letter stands right in front of it.
    is_glued: bool,
}

struct Finder<'a> {
    letters: &'a Letters,
    bytes: &'a [u8],
    targets: BTreeSet<usize>,
}

impl Finder<'_> {
    /// The letters that a piece ends in, each with its place.
    fn last_letters(&self, piece: &Range<usize>) -> Vec<(usize, char)> {
        let mut letters = Vec::new();
        let mut at = piece.start;
        for (code, text) in self.letters.codes(&self.bytes[piece.clone()]) {
            match text.filter(|text| !text.starts_with(|it: char| it.is_control() && !"\n\r\t".contains(it)))
            {
                // A control code of a table is neither a word nor junk.
                Some(text) if text.len() > 2 && text.starts_with(['<', '[', '{']) => letters.push((at, ' ')),
                Some(text) => letters.extend(text.chars().map(|letter| (at, letter))),
                None if self.is_accent(at) => letters.push((at, 'é')),
                None => letters.clear(),
            }
            at += code.len();
        }
        letters
    }

    /// Whether an unknown byte lies inside a word.
    fn is_accent(&self, at: usize) -> bool {
        let is_around = |range: Range<usize>| {
            self.bytes.get(range).is_some_and(|near| near.iter().all(u8::is_ascii_alphabetic))
        };
        self.letters.is_like_ascii()
            && self.bytes[at] >= 0x80
            && at >= 2
            && is_around(at - 2..at)
            && is_around(at + 1..at + 2)
    }

    /// Where the last instruction ends that reaches into `place`.
    fn end_of_code(&self, place: &Range<usize>) -> Option<usize> {
        let end_of = |at: usize| {
            let opcode = big_endian(self.bytes, at, 2);
            let (.., len) = LAST_INSTRUCTIONS.iter().find(|(mask, bits, _)| opcode & mask == *bits)?;
            let is_word = LIKE_RTS.iter().any(|word| self.bytes[at..].starts_with(word));
            let is_in_text = at > place.start + 8
                && self.bytes[at - 8..at].iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b' ');
            (!is_word && !is_in_text).then_some(at + len)
        };
        let starts = (place.start.saturating_sub(5).next_multiple_of(2)..place.end).step_by(2);
        starts.filter_map(end_of).filter(|&end| end > place.start).max()
    }

    /// Whether it is part of a `lea`, a `movem`, a `dbra` or a `link` of the 68000, which start with a capital.
    fn lies_in_code(&self, place: Range<usize>) -> bool {
        let is_one = |at: usize| {
            matches!(self.bytes[at..place.end], [0x41..=0x51, 0xC8..=0xFB, ..] | [b'N', b'U' | b'V'])
        };
        let first = place.start.saturating_sub(3).next_multiple_of(2);
        self.letters.is_like_ascii() && (first..place.end).step_by(2).any(is_one)
    }

    fn in_piece(&self, piece: &Range<usize>) -> Option<Found> {
        let mut letters = self.last_letters(piece);
        let mut first = letters.first()?.0;
        let mut is_glued = first > piece.start;
        if self.letters.is_like_ascii()
            && let Some(end) = self.end_of_code(&(first..piece.end))
        {
            (first, is_glued) = (end, true);
        }
        letters.retain(|(at, _)| *at >= first);
        let text = words::without_accents(&Vec::from_iter(letters.iter().map(|(_, letter)| *letter)));
        let word = words::first_word(&text)?;
        let target = self.targets.range(first..=letters[word].0).next();
        let is_lead = |letter: &char| words::is_usual(*letter) && letter.is_ascii();
        let has_clean_lead =
            text[..word].iter().all(is_lead) && (word == 0 || !text[word - 1].is_alphabetic());
        let start = match target {
            Some(&target) => target,
            None if has_clean_lead && !is_glued || !self.letters.is_like_ascii() => first,
            None => letters[word].0,
        };
        let text = &text[letters.partition_point(|(at, _)| *at < start)..];
        let is_glued = is_glued || start > first;
        let has_odd_bytes = is_glued || !self.bytes[start..piece.end].is_ascii();
        let is_lone_word = !text.contains(&' ') && target.is_none() && self.letters.is_like_ascii();
        let may_be_chance = words::words(text).all(|word| word.len() <= LONGEST_BY_CHANCE);
        let wording = match words::wording(text) {
            _ if !text.contains(&' ') && self.lies_in_code(start..piece.end) => Wording::None,
            Wording::Plain if is_lone_word && has_odd_bytes && may_be_chance => Wording::Short,
            Wording::Short
                if target.is_some() && text.len() > 2 && text.iter().all(char::is_ascii_alphabetic) =>
            {
                Wording::Plain
            }
            wording => wording,
        };
        Some(Found { place: start..piece.end, wording, is_glued })
    }
}

/// The strings that a player may read.
pub(super) fn scattered(letters: &Letters, bytes: &[u8], skip: usize) -> Vec<Range<usize>> {
    let finder = Finder { letters, bytes, targets: targets(bytes) };
    let mut found = Vec::new();
    for piece in pieces(letters, bytes, &stretches(letters, bytes, skip)) {
        let mut start = piece.start;
        for part in bytes[piece].split(|&byte| byte == OTHER_END && letters.is_like_ascii()) {
            found.extend((part.len() > 1).then(|| finder.in_piece(&(start..start + part.len()))).flatten());
            start += part.len() + 1;
        }
    }
    let is_next = |a: &Found, b: &Found| {
        let between = &bytes[a.place.end..b.place.start];
        !b.is_glued
            && between.iter().filter(|&&byte| byte != between[0]).count() <= ONE_LIST
            && between.len() <= 64
    };
    // A short word counts in a list that has a longer one.
    let lists =
        found.chunk_by(is_next).filter(|list| list.iter().any(|string| string.wording == Wording::Plain));
    let is_read = |string: &&Found| match string.wording {
        Wording::Plain => true,
        Wording::Short => !string.is_glued,
        Wording::None => false,
    };
    lists.flatten().filter(is_read).map(|string| string.place.clone()).collect()
}

/// Lets each string that lies in a field of a row reach to the end of that field. One byte stays for its end.
pub(super) fn with_fields(bytes: &[u8], mut strings: Vec<Range<usize>>) -> Vec<Range<usize>> {
    const FEWEST_ROWS: usize = 8;
    const LONGEST_ROW: usize = 1024;

    let reach = |string: &Range<usize>| {
        string.len() + bytes[string.end..].iter().take(LONGEST_ROW).take_while(|&&byte| byte == 0).count()
    };
    let row_len = |nth: usize| Some(strings.get(nth + 1)?.start - strings[nth].start);
    let mut columns: HashMap<usize, BTreeSet<usize>> = HashMap::new();
    for nth in 0..strings.len() {
        if let Some(len) = row_len(nth).filter(|&len| len <= LONGEST_ROW && row_len(nth + 1) == Some(len)) {
            columns.entry(len).or_default().extend(nth..nth + 3);
        }
    }
    for rows in columns.into_values().filter(|rows| rows.len() >= FEWEST_ROWS) {
        let mut reaches: Vec<_> = rows.iter().map(|&nth| reach(&strings[nth])).collect();
        reaches.sort_unstable();
        // A few names have the rest of an older one behind them.
        let field = reaches[reaches.len() / 8];
        for nth in rows {
            let room = field.min(reach(&strings[nth])) - 1;
            strings[nth].end = strings[nth].end.max(strings[nth].start + room);
        }
    }
    strings
}
