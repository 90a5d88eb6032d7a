//! The same inside a ROM and a program: parts that overlap, a table of texts, and a palette that two pictures share.
//! The model knows every byte, so it also sees one change that should not.

use super::pick;
use crate::common::payloads::{Random, noise, text};
use crate::edits::translate_in;
use crate::sandbox::{Sandbox, shipped};
use rnc::PackOptions;
use std::collections::BTreeMap;
use std::ops::Range;

const STREAM: usize = 0x1000;
const PALETTE: Range<usize> = 0x600..0x660;
const TABLE: Range<usize> = 0x400..0x424;
const TEXTS: [&str; 3] = ["START NOW", "GAME OVER", "THE FINAL"];

/// One lies over a part of the palette, and one over the start of the stream.
const PARTS: [(&str, Range<usize>); 4] =
    [("a", 0x200..0x220), ("b", 0x210..0x230), ("c", 0x5F8..0x608), ("d", 0xFF0..0x1010)];

const STEPS: usize = 16;

fn original(is_rom: bool) -> Vec<u8> {
    let mut bytes =
        [noise(1, STREAM, 64), shipped(&text(1, 3000), PackOptions::new()), noise(2, 2000, 64)].concat();
    bytes.resize(0x2000, 0xFF);
    let texts = [&[0, 6, 0, 16, 0, 26], (TEXTS.join("\0") + "\0").as_bytes()].concat();
    bytes[TABLE].copy_from_slice(&texts);
    if is_rom {
        bytes[0x100..0x110].copy_from_slice(b"SEGA MEGA DRIVE ");
    } else {
        bytes[..0x100].copy_from_slice(&[0x4E, 0xB9, 0, 1, 0x12, 0x34, 0x4E, 0x75].repeat(32));
    }
    bytes
}

fn rules() -> String {
    let parts = PARTS
        .map(|(name, place)| format!("{{ name = '{name}', at = {}, bytes = {} }}", place.start, place.len()));
    let table =
        "{ name = 't', at = 0x400, bytes = 36, kind = 'strings', table = { rows = 3, as = 'u16be' } }";
    let picture = |name, place| {
        format!(
            "[[asset]]\npath = '{name}'\nkind = 'picture'\nlayout = 'rows'\nwidth = 8\npalette = {place}\n"
        )
    };
    format!("[[asset]]\npath = 'MAIN'\nparts = [{}, {table}]\n", parts.join(", "))
        + &picture("ONE", "{ in = 'MAIN', at = 0x600, colours = 'vga', count = 32 }")
        + &picture("TWO", "{ in = 'MAIN', at = 0x630, colours = 'vga', count = 16 }")
}

struct History {
    dir: Sandbox,
    random: Random,
    original: Vec<u8>,
    /// What `files` has, and the bytes that each file of `assets` changes in that.
    converted: Vec<u8>,
    pending: BTreeMap<&'static str, BTreeMap<usize, u8>>,
    texts: [String; 3],
}

impl History {
    fn new(seed: u64) -> Self {
        let original = original(seed.is_multiple_of(2));
        let dir = Sandbox::with(&[("GAME/MAIN", &original), ("GAME/ONE", &[3; 64]), ("GAME/TWO", &[4; 64])]);
        dir.write("work/rnc.toml", rules());
        dir.ok("extract GAME -o work --convert -f");
        let texts = TEXTS.map(String::from);
        Self {
            dir,
            random: Random(seed),
            converted: original.clone(),
            original,
            pending: BTreeMap::new(),
            texts,
        }
    }

    /// Keeps an edit of a file if `is_sound`. Otherwise a build must refuse it, and it is put back.
    fn try_edit(&self, path: &str, is_sound: bool, edit: impl FnOnce()) -> bool {
        let before = self.dir.read(path);
        edit();
        if !is_sound {
            self.dir.refuses("build work -n");
            self.dir.write(path, before);
        }
        is_sound
    }

    /// Whether a file may give some bytes these values, beside the edits of the other files.
    fn agrees(&self, file: &str, changes: &[(usize, u8)]) -> bool {
        let mut others =
            self.pending.iter().filter(|(other, _)| **other != file).flat_map(|(_, edits)| edits);
        others.all(|(at, byte)| changes.iter().all(|(here, new)| here != at || new == byte))
    }

    fn edit_part(&mut self) {
        let (name, place) = &PARTS[self.random.below(PARTS.len())];
        let at = place.start + self.random.below(place.len());
        let byte = (self.converted[at] + 1 + self.random.below(60) as u8) % 64;
        if byte == self.converted[at] {
            return;
        }
        let path = format!("work/assets/MAIN.parts/{name}.bin");
        let mut bytes = self.dir.read(&path);
        bytes[at - place.start] = byte;
        if self
            .try_edit(&path, at < STREAM && self.agrees(name, &[(at, byte)]), || self.dir.write(&path, bytes))
        {
            self.pending.entry(name).or_default().insert(at, byte);
        }
    }

    /// A colour changes as a whole.
    fn edit_colour(&mut self) {
        let number = self.random.below(4) * self.random.below(10);
        let at = PALETTE.start + 3 * number;
        let parts = [0, 1, 2].map(|nth| (at + nth, (self.converted[at + nth] + 7) % 64));
        let path = "work/assets/MAIN.parts/palette-600.gpl";
        let mut lines: Vec<_> = self.dir.text(path).lines().map(String::from).collect();
        lines[4 + number] = parts.map(|(_, part)| (part << 2 | part >> 4).to_string()).join(" ");
        if self.try_edit(path, self.agrees("palette-600", &parts), || self.dir.write(path, lines.join("\n")))
        {
            self.pending.entry("palette-600").or_default().extend(parts);
        }
    }

    /// The texts all start at even offsets, and share 30 bytes.
    fn edit_text(&mut self) {
        let row = self.random.below(3);
        let mut texts = self.texts.clone();
        texts[row] = "X".repeat(1 + 2 * self.random.below(7));
        let path = "work/assets/MAIN.parts/t.po";
        let fits = texts.iter().map(|text| text.len() + 1).sum::<usize>() <= 30;
        if self.try_edit(path, fits, || translate_in(&self.dir, path, TEXTS[row], &texts[row])) {
            self.texts = texts;
        }
    }

    fn expected(&self) -> Vec<u8> {
        let mut bytes = self.converted.clone();
        self.pending.values().flatten().for_each(|(&at, &byte)| bytes[at] = byte);
        bytes
    }

    fn convert(&mut self) {
        self.dir.ok("convert work");
        self.converted = self.expected();
        self.pending.clear();
    }

    fn revert(&mut self) {
        let (name, place) =
            pick(&mut self.random, &[("a", &PARTS[0].1), ("b", &PARTS[1].1), ("c", &PARTS[2].1)]);
        let changes: Vec<_> = place
            .clone()
            .map(|at| (at, self.original[at]))
            .filter(|&(at, byte)| self.converted[at] != byte)
            .collect();
        if !self.agrees(name, &changes) {
            self.dir.refuses(&format!("revert work MAIN.parts/{name}"));
            return;
        }
        self.dir.ok(&format!("revert work MAIN.parts/{name}"));
        self.pending.remove(name);
        if !changes.is_empty() {
            // The files that lie over it are written anew, with their edits.
            let neighbour = self.pending.remove(neighbour_of(name)).unwrap_or_default();
            changes.into_iter().chain(neighbour).for_each(|(at, byte)| self.converted[at] = byte);
        }
    }

    fn assert_holds(&self, game: &str) {
        let mut built = self.dir.read(format!("{game}/MAIN"));
        let text = |row: usize| {
            let start = TABLE.start + usize::from(built[TABLE.start + 2 * row + 1]);
            built[start..]
                .iter()
                .take_while(|&&byte| byte != 0)
                .map(|&byte| char::from(byte))
                .collect::<String>()
        };
        assert_eq!([0, 1, 2].map(text), self.texts);
        built[TABLE].copy_from_slice(&self.original[TABLE]);
        assert!(built == self.expected(), "{game} has other bytes");
    }

    fn build(&self) {
        self.dir.ok("build work -f -o out");
        self.assert_holds("out");
    }
}

fn neighbour_of(name: &str) -> &'static str {
    match name {
        "a" => "b",
        "b" => "a",
        _ => "palette-600",
    }
}

#[test]
fn only_the_bytes_that_were_edited_change() {
    let seeds = std::env::var("RNC_SEEDS").map_or(20, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut history = History::new(seed);
        for _ in 0..STEPS {
            match history.random.below(9) {
                0..=2 => history.edit_part(),
                3 => history.edit_colour(),
                4 | 5 => history.edit_text(),
                6 => history.convert(),
                7 => history.revert(),
                _ => history.build(),
            }
        }
        history.build();
        history.dir.ok("build work --mod mod.zip");
        if history.dir.read("out/MAIN") != history.original {
            history.dir.ok("apply mod.zip GAME -o modded");
            history.assert_holds("modded");
        }
    }
}
