//! The layouts of the grammar: how each is made, and how its game reads it.

use super::code::Code;
use super::framing::Framing;
use crate::common::payloads::{Random, noise};
use rnc::{Header, Level, PackOptions};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

const PALETTE: usize = 32;

/// A ROM ends in free bytes, and then in code.
pub const FREE: usize = 20_000;
pub const CODE: usize = 700;

/// Where a program has its table, and its lone pointer.
const IN_PROGRAM: usize = 600;
const LONE: usize = 1500;

/// Where it has an instruction, and the lengths of files. A ROM has the instruction in itself.
const INSTRUCTION: usize = 1200;
const FILE_LENGTHS: usize = 1300;
const OTHER_FILES: [usize; 6] = [1237, 20411, 3391, 9173, 14653, 5227];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub width: usize,
    pub is_big_endian: bool,
}

pub const LONG: Number = Number { width: 4, is_big_endian: true };

impl Number {
    pub fn write(self, value: usize) -> Vec<u8> {
        let little = value.to_le_bytes().into_iter().take(self.width);
        if self.is_big_endian { little.rev().collect() } else { little.collect() }
    }

    pub fn read(self, bytes: &[u8]) -> usize {
        let digit = |number: usize, byte: &u8| number << 8 | usize::from(*byte);
        if self.is_big_endian {
            bytes[..self.width].iter().fold(0, digit)
        } else {
            bytes[..self.width].iter().rfold(0, digit)
        }
    }
}

/// How the game knows a member's length.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Length {
    Header,
    Column { unit: usize },
    Array,
    NextRow,
    NextRowOrFileEnd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Palette {
    None,
    InFront,
    Behind,
    /// Nothing points at it: the game adds the stream's length.
    BehindByLength,
    /// There is one, behind the last member, and the table's last row leads to it.
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Home {
    Head,
    /// The file's last four bytes say where.
    Tail,
    Program,
    PackedProgram,
}

#[derive(Clone, Copy, Debug)]
struct Table {
    home: Home,
    number: Number,
    base: usize,
    length: Length,
}

#[derive(Debug)]
pub struct Layout {
    pub is_rom: bool,
    align: usize,
    /// Whether each member is packed.
    pub members: Vec<bool>,
    /// With none, the members are a chain.
    tables: Vec<Table>,
    palette: Palette,
    /// Other bytes lie between a palette in front and its member, for one member in this many.
    apart_every: usize,
    /// What ends the data file.
    mark: Vec<u8>,
    states_its_length: bool,
    /// A program has this member's address on its own.
    lone: Option<usize>,
    /// A program has a number that only looks like this member's address.
    decoy: Option<usize>,
    /// How the members are found, if there is no table.
    framing: Framing,
    /// An instruction has this member's address.
    code: Option<(Code, usize)>,
    /// A program has the length of the data file among those of other files.
    lists_files: bool,
}

pub fn pick<T: Copy>(random: &mut Random, all: &[T]) -> T {
    all[random.below(all.len())]
}

fn shipped(payload: &[u8]) -> Vec<u8> {
    rnc::pack(payload, &PackOptions::new().level(Level::ProPack)).unwrap()
}

fn palette(member: usize) -> Vec<u8> {
    noise(900 + member as u64, PALETTE, 256)
}

impl Layout {
    pub fn random(random: &mut Random) -> Self {
        let (is_rom, count) = (random.below(3) == 0, 7 + random.below(4));
        let mut palette = pick(
            random,
            &[
                Palette::None,
                Palette::None,
                Palette::None,
                Palette::InFront,
                Palette::Behind,
                Palette::BehindByLength,
                Palette::Last,
            ],
        );
        let mark = pick(random, &[&[][..], &[], &[0xFF; 8], &[0; 4], b"THE END."]).to_vec();
        let homes = if is_rom {
            &[Home::Head, Home::Head, Home::PackedProgram][..]
        } else {
            &[Home::Head, Home::Tail, Home::Program, Home::PackedProgram]
        };
        let mut tables: Vec<Table> = Vec::new();
        for _ in 0..pick(random, &[usize::from(is_rom), 1, 1, 1, 2]) {
            let number = Number {
                width: pick(random, &[4, 4, 4, 3, 2]).max(if is_rom { 3 } else { 2 }),
                // A Mega Drive has no other order.
                is_big_endian: random.below(2) == 0 || is_rom,
            };
            let lengths = [
                Length::Header,
                Length::Column { unit: 1 },
                Length::Column { unit: if count % 2 == 0 { 2 } else { 16 } },
                Length::Array,
                Length::NextRow,
                Length::NextRowOrFileEnd,
            ];
            let table = Table {
                home: pick(random, homes),
                number,
                base: pick(random, &[0, 0, 0, 0x2340]),
                length: pick(random, &lengths),
            };
            if tables.iter().all(|other| other.home != table.home) {
                tables.push(table);
            }
        }
        let has_tail = is_rom || !mark.is_empty() || tables.iter().any(|it| it.home == Home::Tail);
        for table in &mut tables {
            if matches!(table.length, Length::NextRow | Length::NextRowOrFileEnd)
                && (palette != Palette::None || has_tail && table.length != Length::NextRow)
            {
                table.length = Length::Header;
            }
        }
        if tables.is_empty() {
            palette = Palette::None;
        }
        let is_mixed = !tables.is_empty()
            && tables.iter().all(|it| it.length != Length::Header)
            && palette == Palette::None
            && random.below(2) == 0;
        let members: Vec<_> = (0..count).map(|member| !is_mixed || member % 4 != 2).collect();
        let mut one =
            |odds| Some(1 + random.below(count - 1)).filter(|&it| members[it] && random.below(odds) == 0);
        let (lone, decoy) = (one(5), one(6));
        let states_its_length = !is_rom && !tables.is_empty() && random.below(6) == 0;
        let align = pick(random, &[1, 2, 4, 16]);
        let mut layout = Self {
            is_rom,
            align,
            members,
            tables,
            palette,
            apart_every: if palette == Palette::InFront {
                [usize::MAX, 1, 4, 5][count % 4]
            } else {
                usize::MAX
            },
            mark,
            states_its_length,
            lone,
            decoy,
            framing: Framing::Chain,
            code: None,
            lists_files: false,
        };
        layout.add_kinds(&mut Random(!random.0));
        layout
    }

    /// These have numbers of their own, so that a seed keeps the rest of its game.
    fn add_kinds(&mut self, random: &mut Random) {
        if self.tables.is_empty() {
            self.framing = Framing::random(random);
        }
        if self.framing != Framing::Chain {
            self.align = self.framing.align();
            self.mark.clear();
        }
        let member = random.below(self.members.len());
        if self.members[member] && !self.tables.is_empty() && random.below(2) == 0 {
            self.code =
                Some((pick(random, if self.is_rom { &Code::IN_ROM } else { &Code::IN_PROGRAM }), member));
        }
        self.lists_files = !self.is_rom && random.below(5) == 0;
    }

    /// Whether all that leads to its streams lies in the ROM.
    pub fn is_image(&self) -> bool {
        self.is_rom && self.lone.is_none() && self.tables.iter().all(|table| table.home == Home::Head)
    }

    /// What the code adds to a member's place.
    fn base_of_code(&self) -> usize {
        if self.is_rom { 0 } else { self.tables[0].base }
    }

    fn row_len(&self, table: &Table) -> usize {
        let columns = 1
            + usize::from(matches!(table.length, Length::Column { .. }))
            + usize::from(matches!(self.palette, Palette::InFront | Palette::Behind));
        columns * table.number.width
    }

    fn apart(&self, member: usize) -> usize {
        usize::from((member + 1).is_multiple_of(self.apart_every)) * PALETTE * (1 + member % 3)
    }

    fn head(&self) -> usize {
        if self.is_rom { 0x400 } else { 4 * usize::from(self.states_its_length) }
    }

    fn table_bytes(&self, table: &Table, places: &[(usize, usize)], end: usize) -> Vec<u8> {
        let address = |at: usize| table.number.write(table.base + at);
        let row = |(member, &(at, len)): (usize, &(usize, usize))| {
            let length = if let Length::Column { unit } = table.length {
                table.number.write(len.div_ceil(unit))
            } else {
                Vec::new()
            };
            let palette = match self.palette {
                Palette::InFront => address(at - PALETTE - self.apart(member)),
                Palette::Behind => address((at + len).next_multiple_of(self.align)),
                _ => Vec::new(),
            };
            [address(at), length, palette].concat()
        };
        let last = (table.length == Length::NextRow || self.palette == Palette::Last).then(|| address(end));
        let array = places
            .iter()
            .filter(|_| table.length == Length::Array)
            .flat_map(|(_, len)| table.number.write(*len));
        places.iter().enumerate().flat_map(row).chain(last.into_iter().flatten()).chain(array).collect()
    }

    pub fn make(&self, contents: &[Vec<u8>]) -> Files {
        let count = contents.len();
        let in_head = self.tables.iter().find(|it| it.home == Home::Head);
        let table_len =
            in_head.map_or(0, |table| self.table_bytes(table, &vec![(4 * PALETTE, 0); count], 0).len());
        let mut data = if self.is_rom { noise(5, 0x1000, 256) } else { vec![0; self.head() + table_len] };
        let (mut places, align) =
            (Vec::new(), |data: &mut Vec<u8>| data.resize(data.len().next_multiple_of(self.align), 0));
        for (member, content) in contents.iter().enumerate() {
            align(&mut data);
            data.extend((self.palette == Palette::InFront).then(|| palette(member)).into_iter().flatten());
            data.extend(noise(4, self.apart(member), 256));
            let bytes = if self.members[member] { shipped(content) } else { content.clone() };
            places.push((data.len(), bytes.len()));
            data.extend(bytes);
            if matches!(self.palette, Palette::Behind | Palette::BehindByLength) {
                align(&mut data);
                data.extend(palette(member));
            }
        }
        data.resize(data.len().next_multiple_of(self.align), if self.is_rom { 0xFF } else { 0 });
        if self.framing != Framing::Chain {
            let members: Vec<_> = places.iter().map(|&(at, len)| data[at..at + len].to_vec()).collect();
            data = self.framing.join(&members);
            places = self.framing.places(&data, count);
        }
        let end = data.len();
        data.extend((self.palette == Palette::Last).then(|| palette(count)).into_iter().flatten());

        // Programs count, and have small numbers.
        let counter: Vec<_> =
            (0..64u16).flat_map(u16::to_be_bytes).chain((0..40u32).flat_map(u32::to_le_bytes)).collect();
        let mut programs = [7, 8].map(|seed| [&counter[..], &noise(seed, 2000, 256)].concat());
        for (at, member) in [(LONE, self.lone), (LONE + 100, self.decoy)] {
            member
                .into_iter()
                .for_each(|member| programs[0][at..][..4].copy_from_slice(&LONG.write(places[member].0)));
        }
        for table in &self.tables {
            let bytes = self.table_bytes(table, &places, end);
            match table.home {
                Home::Head => data[self.head()..][..bytes.len()].copy_from_slice(&bytes),
                Home::Tail => data.extend([bytes, LONG.write(data.len())].concat()),
                home => programs[usize::from(home == Home::PackedProgram)][IN_PROGRAM..][..bytes.len()]
                    .copy_from_slice(&bytes),
            }
        }
        if self.is_rom {
            data[0x100..0x110].copy_from_slice(b"SEGA MEGA DRIVE ");
            data.extend([vec![0xFF; FREE], noise(6, CODE, 256)].concat());
        } else {
            data.extend(&self.mark);
        }
        if self.states_its_length {
            let len = LONG.write(data.len() - 4);
            data[..4].copy_from_slice(&len);
        }
        let [mut plain, packed] = programs;
        if let Some((code, member)) = self.code {
            let home = if self.is_rom { &mut data } else { &mut plain };
            code.write(home, INSTRUCTION, self.base_of_code() + places[member].0);
        }
        let mut files = Files::new();
        if self.lists_files {
            for (row, len) in OTHER_FILES.into_iter().chain([data.len()]).enumerate() {
                plain[FILE_LENGTHS + 8 * row..][..4].copy_from_slice(&LONG.write(len));
            }
            files.extend(OTHER_FILES.map(|len| (format!("F{len}").into(), vec![1; len])));
        }
        let main = [("DATA", data), ("GAME.EXE", plain), ("MAIN.BIN", shipped(&packed))];
        files.extend(main.map(|(name, bytes)| (name.into(), bytes)));
        files
    }

    /// Reads every member in each way that the game has.
    pub fn check(&self, files: &Files, old: &Files, contents: &[Vec<u8>]) {
        let file = |name: &str| &files[std::path::Path::new(name)][..];
        let (data, plain, packed) = (file("DATA"), file("GAME.EXE"), rnc::unpack(file("MAIN.BIN")).unwrap());
        let stream_len = |at: usize| Header::parse(&data[at..]).unwrap().stream_len();
        let holds = |member: usize, at: usize, len: usize| {
            let bytes = &data[at..at + len];
            assert!(
                at.is_multiple_of(self.align) || self.palette == Palette::InFront,
                "member {member} is not aligned"
            );
            match self.members[member] {
                true => assert!(rnc::unpack(bytes).unwrap() == contents[member], "member {member}"),
                false => assert!(
                    bytes.starts_with(&contents[member]) && len < contents[member].len() + 16,
                    "plain member {member}"
                ),
            }
        };
        let has_palette =
            |member: usize, at: usize| assert!(data[at..][..PALETTE] == palette(member), "palette {member}");
        assert!(self.is_rom || data.ends_with(&self.mark), "the mark is buried");
        assert!(!self.states_its_length || LONG.read(data) == data.len() - 4, "its own length is stale");
        if self.lists_files {
            assert_eq!(
                LONG.read(&plain[FILE_LENGTHS + 8 * OTHER_FILES.len()..]),
                data.len(),
                "its listed length"
            );
        }
        if let Some((code, member)) = self.code {
            let at = code.read(if self.is_rom { data } else { plain }, INSTRUCTION) - self.base_of_code();
            holds(member, at, stream_len(at));
        }
        if self.framing != Framing::Chain {
            for (member, (at, len)) in self.framing.places(data, contents.len()).into_iter().enumerate() {
                holds(member, at, len);
            }
        } else if self.tables.is_empty() {
            let end = (0..contents.len()).fold(0, |at, member| {
                holds(member, at, stream_len(at));
                (at + stream_len(at)).next_multiple_of(self.align)
            });
            assert!(data[end..] == self.mark, "the chain does not end at its mark");
        }
        for table in &self.tables {
            let rows = match table.home {
                Home::Head => &data[self.head()..],
                Home::Tail => &data[LONG.read(&data[data.len() - self.mark.len() - 4..])..],
                Home::Program => &plain[IN_PROGRAM..],
                Home::PackedProgram => &packed[IN_PROGRAM..],
            };
            let (width, row_len, count) = (table.number.width, self.row_len(table), contents.len());
            let address = |at: usize| table.number.read(&rows[at..]) - table.base;
            let array = count * row_len + if self.palette == Palette::Last { width } else { 0 };
            for (member, row) in (0..count).map(|member| (member, member * row_len)) {
                let at = address(row);
                let len = match table.length {
                    Length::Header => stream_len(at),
                    Length::Column { unit } => {
                        (unit * table.number.read(&rows[row + width..])).min(data.len() - at)
                    }
                    Length::Array => table.number.read(&rows[array + member * width..]),
                    Length::NextRowOrFileEnd if member + 1 == count => data.len() - at,
                    Length::NextRow | Length::NextRowOrFileEnd => address(row + row_len) - at,
                };
                holds(member, at, len);
                match self.palette {
                    Palette::InFront | Palette::Behind => has_palette(member, address(row + row_len - width)),
                    Palette::BehindByLength => {
                        has_palette(member, (at + stream_len(at)).next_multiple_of(self.align))
                    }
                    Palette::Last => has_palette(count, address(count * row_len)),
                    Palette::None => {}
                }
            }
        }
        let old_plain = &old[std::path::Path::new("GAME.EXE")];
        if let Some(member) = self.lone {
            holds(member, LONG.read(&plain[LONE..]), stream_len(LONG.read(&plain[LONE..])));
        }
        assert!(
            plain[..IN_PROGRAM] == old_plain[..IN_PROGRAM] && plain[LONE + 4..] == old_plain[LONE + 4..],
            "a look-alike was rewritten"
        );
    }
}

impl Layout {
    /// Whether the condition holds under which a refusal advises some lines for `rnc.toml`.
    pub fn may_follow(&self, lines: &str) -> bool {
        let takes_next_row =
            |table: &Table| matches!(table.length, Length::NextRow | Length::NextRowOrFileEnd);
        let is_found_by_pointers = !self.tables.is_empty() && !self.tables.iter().any(takes_next_row);
        !lines.contains("[[confirm]]") && (is_found_by_pointers || !lines.contains("\"alone\""))
    }

    /// Whether the game reads the number that some lines for `rnc.toml` name.
    pub fn reads(&self, files: &Files, lines: &str) -> bool {
        let value = |key: &str| lines.lines().find_map(|line| line.strip_prefix(key));
        let Some(at) = value("at = 0x").map(|hex| usize::from_str_radix(hex, 16).unwrap()) else {
            return self.tables.is_empty();
        };
        let file = value("in = ").unwrap_or("DATA");
        let data = &files[std::path::Path::new("DATA")];
        let is_in = |table: &Table| {
            let len = self.table_bytes(table, &vec![(4 * PALETTE, 0); self.members.len()], 0).len();
            let end = data.len() - self.mark.len();
            let (name, place) = match table.home {
                Home::Head => ("DATA", self.head()..self.head() + len),
                Home::Tail => ("DATA", end - len - 4..end),
                Home::Program => ("GAME.EXE", IN_PROGRAM..IN_PROGRAM + len),
                Home::PackedProgram => ("MAIN.BIN", IN_PROGRAM..IN_PROGRAM + len),
            };
            file.contains(name) && place.contains(&at)
        };
        self.tables.iter().any(is_in)
            || file.contains("GAME.EXE") && self.lone.is_some() && (LONE..LONE + 4).contains(&at)
            || self.code.is_some() && (INSTRUCTION..INSTRUCTION + 8).contains(&at)
            || self.lists_files && at == FILE_LENGTHS + 8 * OTHER_FILES.len()
            || file.contains("DATA") && self.states_its_length && at < 4
    }
}
