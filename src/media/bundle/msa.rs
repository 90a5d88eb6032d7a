//! Atari ST disks from the Magic Shadow Archiver: a header, and then each track with its runs packed.

use super::{Bundle, Input, Member, damaged};
use crate::media::{big_endian, little_endian};
use std::io::{self, Read};

pub(super) const ROW: Bundle = Bundle {
    id: "msa",
    name: ".msa disk",
    extensions: &[("msa", "st")],
    is_wrapper: true,
    recognise: |head| matches!(head, [0x0E, 0x0F, 0, 8..=40, 0, 0 | 1, 0, 0, 0, 30..=90, ..]),
    read,
    folders: |_| Ok(Vec::new()),
    write: Some(write),
};

/// It has the signature, the sectors of a track, the last side, and the first and last track.
const HEADER_LEN: usize = 10;
const SECTOR: usize = 512;

/// A run is this mark, its byte, and a 16-bit count.
const RUN: u8 = 0xE5;
const RUN_LEN: usize = 4;

fn track_len(header: &[u8]) -> usize {
    usize::from(header[3]) * SECTOR
}

fn tracks(header: &[u8]) -> usize {
    (usize::from(header[5]) + 1) * (usize::from(header[9]) + 1)
}

fn read(input: &mut dyn Input) -> io::Result<Vec<Member>> {
    let (mut header, mut disk) = ([0; HEADER_LEN], Vec::new());
    input.read_exact(&mut header)?;
    for _ in 0..tracks(&header) {
        let (mut len, mut packed) = ([0; 2], Vec::new());
        input.read_exact(&mut len)?;
        input.take(u16::from_be_bytes(len).into()).read_to_end(&mut packed)?;
        disk.extend(
            unpack(&packed, track_len(&header)).ok_or_else(|| damaged("a track has the wrong length"))?,
        );
    }
    Ok(vec![(String::new(), disk)])
}

fn unpack(mut packed: &[u8], len: usize) -> Option<Vec<u8>> {
    if packed.len() == len {
        return Some(packed.into());
    }
    let mut track = Vec::new();
    while let Some(&byte) = packed.first().filter(|_| track.len() < len) {
        match packed.split_off(..if byte == RUN { RUN_LEN } else { 1 })? {
            run @ &[RUN, byte, _, _] => track.resize(track.len() + big_endian(run, 2, 2), byte),
            _ => track.push(byte),
        }
    }
    (track.len() == len).then_some(track)
}

fn write(original: Option<&mut dyn Input>, members: &[Member]) -> io::Result<Vec<u8>> {
    let disk = members.first().map_or(&[][..], |(_, disk)| disk);
    // Without an original, the boot sector says how the disk is laid out.
    let (sectors, sides) = (little_endian(disk, 24, 2), little_endian(disk, 26, 2));
    let last_track = (disk.len() / (sectors * sides * SECTOR).max(1)).wrapping_sub(1);
    let mut header =
        [0x0E, 0x0F, 0, sectors as u8, 0, sides.wrapping_sub(1) as u8, 0, 0, 0, last_track as u8];
    original.map(|input| input.read_exact(&mut header)).transpose()?;
    if !(ROW.recognise)(&header) || tracks(&header) * track_len(&header) != disk.len() {
        return Err(damaged("only an Atari ST floppy can be written as .msa"));
    }
    let mut file = header.to_vec();
    for track in disk.chunks(track_len(&header)) {
        let run = |run: &[u8]| match run.len() > RUN_LEN || run[0] == RUN {
            true => [[RUN, run[0]], (run.len() as u16).to_be_bytes()].concat(),
            false => run.into(),
        };
        let packed: Vec<_> = track.chunk_by(u8::eq).flat_map(run).collect();
        let shorter = if packed.len() < track.len() { &packed } else { track };
        file.extend((shorter.len() as u16).to_be_bytes().iter().chain(shorter));
    }
    Ok(file)
}
