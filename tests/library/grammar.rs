//! Games from a grammar of layouts, each with a loader that reads it as its code would. A build is right or refused.

use crate::common::payloads::{Random, noise, text};
use rnc::game::{self, BuildOptions, Error, Game, Memory, Project, ReadOptions, Source};
use rnc::{Header, Level, PackOptions};
use std::collections::BTreeMap;
use std::path::PathBuf;

type Files = BTreeMap<PathBuf, Vec<u8>>;

const PALETTE: usize = 32;

/// A ROM ends in free bytes, and then in code.
const FREE: usize = 20_000;
const CODE: usize = 700;

/// Where a program has its table, and its lone pointer.
const IN_PROGRAM: usize = 600;
const LONE: usize = 1500;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Number {
    width: usize,
    is_big_endian: bool,
}

const LONG: Number = Number { width: 4, is_big_endian: true };

impl Number {
    fn write(self, value: usize) -> Vec<u8> {
        let little = value.to_le_bytes().into_iter().take(self.width);
        if self.is_big_endian { little.rev().collect() } else { little.collect() }
    }

    fn read(self, bytes: &[u8]) -> usize {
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
struct Layout {
    is_rom: bool,
    align: usize,
    /// Whether each member is packed.
    members: Vec<bool>,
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
}

fn pick<T: Copy>(random: &mut Random, all: &[T]) -> T {
    all[random.below(all.len())]
}

fn shipped(payload: &[u8]) -> Vec<u8> {
    rnc::pack(payload, &PackOptions::new().level(Level::ProPack)).unwrap()
}

fn palette(member: usize) -> Vec<u8> {
    noise(900 + member as u64, PALETTE, 256)
}

impl Layout {
    fn random(random: &mut Random) -> Self {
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
        Self {
            is_rom,
            align: pick(random, &[1, 2, 4, 16]),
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
        }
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

    fn make(&self, contents: &[Vec<u8>]) -> Files {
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
        let [plain, packed] = programs;
        [("DATA", data), ("GAME.EXE", plain), ("MAIN.BIN", shipped(&packed))]
            .map(|(name, bytes)| (name.into(), bytes))
            .into()
    }

    /// Reads every member in each way that the game has.
    fn check(&self, files: &Files, old: &Files, contents: &[Vec<u8>]) {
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
        if self.tables.is_empty() {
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
        // No search can tell a round number in another file from chance.
        if let Some(member) = self.lone
            && !LONG.read(&old_plain[LONE..]).is_multiple_of(0x100)
        {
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
    fn may_follow(&self, lines: &str) -> bool {
        let takes_next_row =
            |table: &Table| matches!(table.length, Length::NextRow | Length::NextRowOrFileEnd);
        let is_found_by_pointers = !self.tables.is_empty() && !self.tables.iter().any(takes_next_row);
        !lines.contains("[[confirm]]") && (is_found_by_pointers || !lines.contains("\"alone\""))
    }

    /// Whether the game reads the number that some lines for `rnc.toml` name.
    fn reads(&self, files: &Files, lines: &str) -> bool {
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
            || file.contains("DATA") && self.states_its_length && at < 4
    }
}

/// Gives each question its true answer, and follows all advice that is true of the game, as the refusal words it.
fn build_with_answers(
    layout: &Layout,
    old: &Files,
    work: &Memory,
    options: &BuildOptions,
) -> Result<Files, Error> {
    const MOST_ROUNDS: usize = 6;

    for _ in 0..MOST_ROUNDS {
        let built = Memory::new();
        let Err(error) = Project::open(work).unwrap().build(&built, options) else {
            return Ok(built.into_files().into_iter().collect());
        };
        let mut answers = String::new();
        for (_, cause) in error.causes() {
            match cause {
                Error::Leftover { questions, .. } => {
                    for question in questions {
                        let is_read = layout.reads(old, &question.reject);
                        answers += if is_read { &question.confirm } else { &question.reject };
                    }
                }
                Error::NoRoom { lines, .. } if layout.may_follow(lines) => answers += lines,
                _ => {}
            }
        }
        if answers.is_empty() {
            return Err(error);
        }
        work.insert(
            "rnc.toml",
            [work.read("rnc.toml".as_ref(), usize::MAX).unwrap(), answers.into()].concat(),
        );
    }
    panic!("the questions do not end");
}

/// Whether a game with edits that grow was built. One whose edits fit must be.
fn builds(seed: u64) -> bool {
    let random = &mut Random(seed);
    let layout = Layout::random(random);
    let content = |(member, &is_packed): (usize, &bool)| {
        if is_packed {
            text(seed * 16 + member as u64, 1100 + 170 * member)
        } else {
            noise(seed, 45 + member, 256)
        }
    };
    let original: Vec<_> = layout.members.iter().enumerate().map(content).collect();
    let (old, game, work) = (layout.make(&original), Memory::new(), Memory::new());
    layout.check(&old, &old, &original);
    old.iter().for_each(|(path, bytes)| game.insert(path, bytes.clone()));
    let is_image =
        layout.is_rom && layout.lone.is_none() && layout.tables.iter().all(|it| it.home == Home::Head);
    let (rom, source) = (std::path::Path::new("DATA"), &game);
    game::extract(
        if is_image { Game::Image(source, rom) } else { Game::Folder(source) },
        &work,
        &ReadOptions::default(),
    )
    .unwrap();
    let assets: Vec<_> = work
        .entries()
        .unwrap()
        .into_iter()
        .map(|it| (work.read(&it.path, usize::MAX).unwrap(), it.path))
        .collect();

    let mut has_grown = false;
    for grows in [false, true] {
        let mut contents = original.clone();
        for member in [random.below(original.len()), original.len() - 1]
            .into_iter()
            .take(1 + random.below(2))
            .filter(|&it| layout.members[it])
        {
            let kept = original[member].len() - 500;
            contents[member] = if grows {
                [&original[member][..], &noise(seed, 50 + random.below(900), 256)].concat()
            } else {
                [&original[member][..kept], &[0; 500]].concat()
            };
        }
        for (old, new) in original.iter().zip(&contents) {
            assets
                .iter()
                .filter(|(bytes, _)| bytes == old)
                .for_each(|(_, path)| work.insert(path, new.clone()));
        }
        let mut options = BuildOptions::default();
        options.relocate = grows;
        options.use_padding = grows && layout.is_rom && !is_image;
        let end = old[rom].len() - CODE;
        options.free.extend((grows && is_image).then(|| end - FREE + 16..end));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            match build_with_answers(&layout, &old, &work, &options) {
                Ok(built) => {
                    layout.check(&old.clone().into_iter().chain(built).collect(), &old, &contents);
                    true
                }
                Err(error) => {
                    let lacks_room = |(_, cause): &(_, &Error)| {
                        use game::Obstacle::{InOrder, NoSpace};
                        matches!(cause, Error::NoRoom { obstacle: NoSpace { .. } | InOrder, .. })
                    };
                    assert!(grows && error.causes().iter().all(lacks_room), "{error}");
                    false
                }
            }
        }));
        has_grown = outcome.unwrap_or_else(|_| panic!("seed {seed}, grows: {grows}, {layout:?}"));
    }
    has_grown
}

/// Seeds whose games have a rare coincidence.
const HARD: [u64; 18] =
    [187, 242, 262, 348, 349, 365, 526, 551, 663, 866, 1045, 1123, 1433, 1605, 1709, 1806, 2051, 2377];

#[test]
fn every_build_is_right_or_refused_and_most_are_right() {
    use rayon::prelude::*;
    let games = std::env::var("RNC_SEEDS").map_or(150, |games| games.parse().unwrap());
    let refused = (1..=games).into_par_iter().chain(HARD).filter(|&seed| !builds(seed)).count();
    assert!(refused * 5 <= games as usize, "{refused} of {games} were refused");
    println!("{refused} of {games} were refused");
}
