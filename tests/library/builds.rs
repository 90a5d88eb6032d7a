//! The rule behind every build: if it succeeds, each stream of the original still unpacks, to its edit or to its
//! old payload, and no other byte has changed or moved unless the report says so.

use crate::common::payloads::{Random, noise, structured, text};
use rnc::game::{self, BuildOptions, Change, Error, Game, Memory, PatchFormat, Project, ReadOptions};
use rnc::{Format, Header, Level, Method, PackOptions, UnpackOptions};
use std::ops::{ControlFlow, Range};

const KEY: u16 = 0x4321;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Address {
    Linear { width: usize, is_big_endian: bool, base: usize },
    LoRom,
}

impl Address {
    fn bytes(self, offset: usize) -> Vec<u8> {
        match self {
            Self::Linear { width, is_big_endian: true, base } => {
                ((offset + base) as u32).to_be_bytes()[4 - width..].into()
            }
            Self::Linear { width, base, .. } => (offset + base).to_le_bytes()[..width].into(),
            Self::LoRom => vec![offset as u8, (offset >> 8) as u8 | 0x80, (offset >> 15) as u8 | 0x80],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Index {
    None,
    Chain,
    Table { address: Address, has_lengths: bool, spare: usize },
}

/// A made-up game, and all that is true of it.
struct Sample {
    image: Vec<u8>,
    index: Index,
    alignment: usize,
    streams: Vec<(Range<usize>, Vec<u8>)>,
    /// The stream of each row of the table, which starts at `TABLE`.
    rows: Vec<usize>,
    free: Range<usize>,
}

const TABLE: usize = 64;

fn reading() -> UnpackOptions {
    UnpackOptions::new().key(KEY)
}

fn row(index: Index, place: &Range<usize>, payload: &[u8]) -> Vec<u8> {
    let Index::Table { address, has_lengths, spare } = index else { return Vec::new() };
    let is_big_endian = matches!(address, Address::Linear { is_big_endian: true, .. });
    let lengths = [place.len(), payload.len()]
        .map(|len| Address::Linear { width: 2, is_big_endian, base: 0 }.bytes(len));
    [
        address.bytes(place.start),
        if has_lengths { lengths.concat() } else { Vec::new() },
        noise(payload[0].into(), spare, 256),
    ]
    .concat()
}

fn sample(random: &mut Random) -> Sample {
    let width = 2 + random.below(3);
    let base = [0, 0x400, random.below(1 << (8 * width - 2))][random.below(3)];
    let address = if random.below(6) == 0 {
        Address::LoRom
    } else {
        Address::Linear { width, is_big_endian: random.below(2) == 0, base }
    };
    let table = Index::Table { address, has_lengths: random.below(2) == 0, spare: random.size(4) };
    let (index, alignment) =
        ([Index::None, Index::Chain, table, table, table][random.below(5)], [1, 2, 4][random.below(3)]);
    let mut image = noise(
        random.0,
        if index == Index::Chain {
            0
        } else if index == table && address == Address::LoRom {
            0x7000
        } else {
            0x400
        },
        256,
    );
    let mut streams = Vec::new();
    for _ in 0..7 + random.below(6) {
        let payload = if random.below(3) == 0 {
            structured(random.0, 600 + random.below(1500), 7)
        } else {
            text(random.0, 600 + random.below(1500))
        };
        let options =
            PackOptions::new().method([Method::One, Method::Two][random.below(2)]).level(Level::ProPack);
        let options = match random.below(9) {
            0 => options.key(KEY),
            1 => options.format(Format::Old).level(Level::Fast),
            2 => options.format(Format::ByteSum),
            3 => options.format(Format::INDEXED),
            _ => options,
        };
        let stream = rnc::pack(&payload, &options).unwrap();
        if index != Index::Chain && random.below(5) == 0 {
            image.extend(
                [noise(random.0, 8 + random.below(99), 256), vec![0; random.below(400)]][random.below(2)]
                    .clone(),
            );
        }
        let crosses = index == table
            && address == Address::LoRom
            && image.len() % 0x8000 + stream.len() + alignment > 0x8000;
        image.resize(image.len().next_multiple_of(if crosses { 0x8000 } else { alignment }), 0);
        streams.push((image.len()..image.len() + stream.len(), payload));
        image.extend(stream);
    }
    let mut rows: Vec<_> = (0..streams.len()).collect();
    for _ in 0..random.below(2) * 9 {
        rows.swap(random.below(streams.len()), random.below(streams.len()));
    }
    let table: Vec<_> =
        rows.iter().flat_map(|&stream| row(index, &streams[stream].0, &streams[stream].1)).collect();
    image[TABLE..][..table.len()].copy_from_slice(&table);
    let mut free = 0..0;
    if index != Index::Chain {
        image.extend(noise(7, 99, 256));
        free = image.len()..image.len() + random.below(5000);
        image.resize(free.end, 0xFF);
    }
    Sample { image, index, alignment, streams, rows, free }
}

/// Builds the sample with random edits. Returns how many streams moved, if the build succeeded.
fn check(seed: u64) -> Option<usize> {
    let random = &mut Random(seed);
    let Sample { image, index, alignment, mut streams, rows, free } = sample(random);
    let (files, work, built) = (Memory::new(), Memory::new(), Memory::new());
    files.insert("game", image.clone());
    let mut options = ReadOptions::default();
    options.unpack = reading();
    assert_eq!(
        game::extract(Game::Image(&files, "game".as_ref()), &work, &options).unwrap().streams,
        streams.len()
    );
    let mut is_edited = false;
    for _ in 0..random.below(4) {
        let stream = random.below(streams.len());
        let (place, payload) = &mut streams[stream];
        payload.truncate(payload.len() - random.size(8).min(payload.len() - 99));
        payload.extend(noise(random.0, random.size(9), 200));
        is_edited = true;
        work.insert(format!("files/{:08x}.bin", place.start), payload.clone());
    }
    let mut options = BuildOptions::default();
    [options.use_padding, options.repack, options.keep_length] =
        [4, 8, 8].map(|odds| random.below(odds) == 0);
    (options.relocate, options.free, options.patch) =
        (random.below(4) > 0, vec![free], Some([PatchFormat::Bps, PatchFormat::Ips][random.below(2)]));
    let report = match Project::open(&work).unwrap().build(&built, &options) {
        Ok(report) => report,
        Err(error) => {
            let is_refusal = |(_, cause): &(_, &Error)| {
                matches!(cause, Error::TooLong { .. } | Error::NoRoom { .. } | Error::Leftover { .. })
            };
            assert!(is_edited && error.causes().iter().all(is_refusal), "{error}");
            return None;
        }
    };
    let out = built.remove("game").unwrap();
    assert!(game::apply_to_image(report.patch.as_ref().unwrap(), &image).unwrap() == out);

    let (mut reported, mut moves, old_places): (_, _, Vec<_>) =
        (vec![false; out.len()], 0, streams.iter().map(|it| it.0.clone()).collect());
    for (place, payload) in &mut streams {
        let (own, mut is_reported) = (format!("files/{:08x}.bin", place.start), false);
        let mut start = place.start;
        for change in &report.changes {
            match change {
                Change::Moved { name, to, .. } if *name == own => {
                    (start, is_reported, moves) = (*to, true, moves + 1)
                }
                Change::Packed { name, .. } | Change::Squeezed { name, .. } if *name == own => {
                    is_reported = true
                }
                Change::Field { offset, bytes, .. } => reported[*offset..][..*bytes].fill(true),
                _ => {}
            }
        }
        assert!(rnc::unpack_with(&out[start..], &reading()).unwrap() == *payload);
        let old = std::mem::replace(
            place,
            start..start + Header::parse_with(&out[start..], &reading()).unwrap().stream_len(),
        );
        [old, place.clone()].into_iter().filter(|_| is_reported).for_each(|range| reported[range].fill(true));
        assert!(start.is_multiple_of(alignment));
    }
    assert!((0..image.len()).all(|at| reported[at] || image[at] == out[at]));
    assert!(
        out.len() == image.len()
            || report.changes.iter().any(|change| matches!(change, Change::Grown { .. }))
    );
    let has_warned =
        report.notices.iter().any(|notice| matches!(notice.note, game::Note::ShorterBeforeStream));
    match index {
        Index::None => assert!(streams.iter().zip(old_places).all(|(new, old)| new.0.start == old.start)),
        Index::Chain => assert!(
            has_warned
                || streams
                    .windows(2)
                    .all(|pair| pair[0].0.end.next_multiple_of(alignment) == pair[1].0.start)
        ),
        Index::Table { address, .. } => {
            assert!(
                out[TABLE..].starts_with(
                    &rows
                        .iter()
                        .flat_map(|&it| row(index, &streams[it].0, &streams[it].1))
                        .collect::<Vec<_>>()
                ),
                "{index:?}"
            );
            assert!(
                address != Address::LoRom
                    || streams.iter().all(|(place, _)| place.start >> 15 == (place.end - 1) >> 15)
            );
        }
    }
    Some(moves)
}

#[test]
fn a_build_that_succeeds_breaks_nothing() {
    use rayon::prelude::*;
    let checked = |seed| std::panic::catch_unwind(|| check(seed)).unwrap_or_else(|_| panic!("seed {seed}"));
    // Seed 3100 leaves a gap in a chain if a plan and its streams disagree.
    let moves: Vec<_> = (1..=400).into_par_iter().chain([3100]).filter_map(checked).collect();
    assert!(
        moves.len() > 250 && moves.iter().filter(|&&moves| moves > 0).count() > 60,
        "{} builds",
        moves.len()
    );
}

#[test]
fn chance_makes_no_table() {
    let random = &mut Random(1);
    for round in 0..30 {
        let filler =
            |seed, len| if round % 2 == 0 { noise(seed, len, 256) } else { structured(seed, len, 9) };
        let mut image = filler(random.0, 20_000);
        for _ in 0..2 + random.below(40) {
            image.extend(rnc::pack(&text(random.0, 400), &PackOptions::new().level(Level::Fast)).unwrap());
            image.extend(filler(random.0, 4 + random.below(999)));
        }
        let files = Memory::new();
        files.insert("game", image);
        let report =
            game::scan(Game::Image(&files, "game".as_ref()), &ReadOptions::default(), &mut |_, _| Ok(()))
                .unwrap();
        assert_eq!(report.indexes, [], "round {round}");
    }
}

#[test]
fn long_work_shows_progress_and_can_be_cancelled() {
    let (files, work) = (Memory::new(), Memory::new());
    files.insert("a", rnc::pack(&text(1, 60_000), &PackOptions::new()).unwrap());
    game::extract(Game::Folder(&files), &work, &ReadOptions::default()).unwrap();
    let stop = |progress: rnc::Progress| {
        if progress.done > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut options = BuildOptions::default();
    (options.level, options.repack) = (Level::Max, true);
    options.watcher = Some(&stop);
    assert!(matches!(
        Project::open(&work).unwrap().build(&Memory::new(), &options),
        Err(game::Error::Stream(rnc::Error::Cancelled))
    ));
    assert_eq!(
        rnc::pack_watched(&text(1, 60_000), &PackOptions::new().level(Level::Max), &stop),
        Err(rnc::Error::Cancelled)
    );
}
