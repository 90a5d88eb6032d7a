//! CDs in raw sectors (ECMA-130). Opening leaves the 2,048 data bytes of each.

use super::{Effects, Form, Refusal, WrittenFile};
use std::borrow::Cow;

const RAW: usize = 2352;
const DATA: usize = 2048;
const SYNC: [u8; 12] = [0, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 0];

/// A dump may add each sector's subchannels, or leave out a mode 2 sector's sync and header.
const WITH_SUBCHANNELS: usize = RAW + 96;
const WITHOUT_HEADER: usize = RAW - SUBHEADER;

static EDC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_CD_ROM_EDC);

/// Places in a raw sector.
const ADDRESS: usize = 12;
const MODE: usize = 15;
const SUBHEADER: usize = 16;
const SUBMODE: usize = 18;
const P_PARITY: usize = 0x81C;
const Q_PARITY: usize = 0x8C8;

/// Bits of the submode.
const FORM_2: u8 = 0x20;
const END_OF_RECORD_AND_FILE: u8 = 0x81;

const NOT_PLAIN: Refusal =
    Refusal::Because("the change lies in audio or form 2 sectors, which must stay as they are");

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Mode1,
    Mode2Form1,
    /// Audio and form 2, which use all their bytes and must stay as they are.
    Other,
}

impl Kind {
    fn of(sector: &[u8]) -> Self {
        match sector[MODE] {
            _ if !sector.starts_with(&SYNC) => Self::Other,
            1 => Self::Mode1,
            2 if sector[SUBMODE] & FORM_2 == 0 => Self::Mode2Form1,
            _ => Self::Other,
        }
    }

    fn data_start(self) -> usize {
        if self == Self::Mode1 { SUBHEADER } else { SUBHEADER + 8 }
    }
}

struct RawCd {
    sector_len: usize,
    /// What each sector has before and behind its data, one after another.
    frames: Vec<u8>,
    /// Bytes behind the last whole sector.
    tail: Vec<u8>,
    /// The hash of each sector's data, to tell which have changed. The others keep even a wrong EDC, which may
    /// be copy protection.
    hashes: Vec<u32>,
}

fn is_data(sector: &[u8]) -> bool {
    sector.starts_with(&SYNC) && matches!(sector.get(MODE), Some(1 | 2))
}

/// A disc may start with an audio track, so one sector of each second is tried.
fn tried(bytes: &[u8], sector_len: usize) -> impl Iterator<Item = &[u8]> {
    let most = if bytes.len().is_multiple_of(sector_len) { usize::MAX } else { 1 };
    (0..bytes.len() / sector_len).step_by(75).take(most).map(move |sector| &bytes[sector * sector_len..])
}

pub(super) fn open_2352(bytes: &mut Cow<[u8]>) -> Option<Box<dyn Form>> {
    let is_cd = tried(bytes, RAW).any(is_data);
    is_cd.then(|| open(bytes.to_mut(), RAW))
}

pub(super) fn open_2448(bytes: &mut Cow<[u8]>) -> Option<Box<dyn Form>> {
    let is_cd =
        tried(bytes, WITH_SUBCHANNELS).any(|rest| is_data(rest) && is_data(&rest[WITH_SUBCHANNELS..]));
    is_cd.then(|| open(bytes.to_mut(), WITH_SUBCHANNELS))
}

/// These sectors have no sync, so only a right EDC or a volume descriptor tells.
pub(super) fn open_2336(bytes: &mut Cow<[u8]>) -> Option<Box<dyn Form>> {
    let is_sound = |sector: &[u8]| {
        let (covered, edc) = sector.split_at(8 + DATA);
        let is_sealed = || edc[..4] != [0; 4] && edc[..4] == EDC.checksum(covered).to_le_bytes();
        sector[..4] == sector[4..8] && (sector[8..].starts_with(b"\x01CD001") || is_sealed())
    };
    let is_cd = bytes.chunks_exact(WITHOUT_HEADER).take(200).any(is_sound);
    is_cd.then(|| open(bytes.to_mut(), WITHOUT_HEADER))
}

fn open(bytes: &mut Vec<u8>, sector_len: usize) -> Box<dyn Form> {
    let sectors = bytes.len() / sector_len;
    let (frames, tail) =
        (Vec::with_capacity(sectors * (sector_len - DATA)), bytes[sectors * sector_len..].to_vec());
    let mut cd = RawCd { sector_len, frames, tail, hashes: Vec::new() };
    for index in 0..sectors {
        let sector = &bytes[index * sector_len..][..sector_len];
        let start = cd.data_start(sector);
        cd.frames.extend(&sector[..start]);
        cd.frames.extend(&sector[start + DATA..]);
        bytes.copy_within(index * sector_len + start..index * sector_len + start + DATA, index * DATA);
    }
    bytes.truncate(sectors * DATA);
    Box::new(cd)
}

impl RawCd {
    /// The bytes at the front of a raw sector that this dump lacks.
    fn skipped(&self) -> usize {
        RAW.saturating_sub(self.sector_len)
    }

    /// `sector` may be a frame, which starts alike.
    fn kind(&self, sector: &[u8]) -> Kind {
        match self.skipped() {
            0 => Kind::of(sector),
            _ if sector[SUBMODE - SUBHEADER] & FORM_2 == 0 => Kind::Mode2Form1,
            _ => Kind::Other,
        }
    }

    fn data_start(&self, sector: &[u8]) -> usize {
        self.kind(sector).data_start() - self.skipped()
    }

    /// The last sector stands in for those behind it.
    fn frame(&self, sector: usize) -> &[u8] {
        let len = self.sector_len - DATA;
        &self.frames[(sector * len).min(self.frames.len() - len)..][..len]
    }

    /// The sectors that now end a file, and did not before. One that has only shrunk gets a mark if it had one.
    fn new_ends(&self, effects: &Effects) -> Vec<usize> {
        let had_mark =
            |sector: usize| self.frame(sector)[SUBMODE - self.skipped()] & END_OF_RECORD_AND_FILE != 0;
        let is_new = |file: &&WrittenFile| {
            effects.added_sectors.contains(&file.last)
                || file.last + 1 < file.old.end && had_mark(file.old.end - 1)
        };
        effects.written.iter().filter(is_new).map(|file| file.last).collect()
    }

    /// The frame of a data sector that lies `ahead` sectors behind the one with the frame `before`.
    fn new_frame(&self, before: &[u8], ahead: usize) -> Vec<u8> {
        /// The subheader of a sector that has data, twice.
        const PLAIN_DATA: [u8; 8] = [0, 0, 8, 0, 0, 0, 8, 0];

        let mut frame = vec![0; before.len()];
        let header = SUBHEADER - self.skipped();
        frame[..header].copy_from_slice(&before[..header]);
        frame[header..][..8].copy_from_slice(&PLAIN_DATA);
        advance(&mut frame, ahead);
        frame
    }
}

/// Adds to the address in a sector's header, if it has one. It is minutes, seconds and frames, in BCD.
fn advance(sector: &mut [u8], by: usize) {
    if sector.starts_with(&SYNC) {
        let [minutes, seconds, frames] =
            [0, 1, 2].map(|at| sector[ADDRESS + at]).map(|it| usize::from(it / 16 * 10 + it % 16));
        let address = (minutes * 60 + seconds) * 75 + frames + by;
        let digits =
            [address / 4500, address / 75 % 60, address % 75].map(|it| (it / 10 * 16 + it % 10) as u8);
        sector[ADDRESS..MODE].copy_from_slice(&digits);
    }
}

impl Form for RawCd {
    fn name(&self) -> &'static str {
        "raw CD"
    }

    fn outer(&self, inner: usize) -> usize {
        inner / DATA * self.sector_len + self.data_start(self.frame(inner / DATA)) + inner % DATA
    }

    fn inner(&self, outer: usize) -> Option<usize> {
        let (sector, at) = (outer / self.sector_len, outer % self.sector_len);
        Some(sector * DATA + at.checked_sub(self.data_start(self.frame(sector))).filter(|&at| at < DATA)?)
    }

    fn can_grow(&self) -> bool {
        false
    }

    fn missing(&self, plain: usize) -> usize {
        plain.div_ceil(DATA).saturating_mul(self.sector_len).saturating_sub(self.tail.len())
    }

    fn remember(&mut self, plain: &[u8]) {
        self.hashes = plain.chunks(DATA).map(crc32fast::hash).collect();
    }

    fn close(&self, bytes: &mut Vec<u8>, effects: &Effects) -> Result<(), Refusal> {
        let (added, len) = (&effects.added_sectors, self.sector_len);
        let (sectors, last) = (self.hashes.len() + added.len(), self.frame(added.start.saturating_sub(1)));
        if bytes.len() != sectors * DATA {
            return Err(Refusal::Because("a CD cannot change its length"));
        } else if !added.is_empty() && len == WITH_SUBCHANNELS {
            return Err(Refusal::Because("a dump with subchannels cannot gain sectors"));
        } else if !added.is_empty() && self.skipped() == 0 && !is_data(last) {
            return Err(Refusal::Because(
                "its later tracks would have to move: extract it through its cue sheet",
            ));
        }
        let mut old_sectors = effects.written.iter().flat_map(|file| file.old.clone());
        if old_sectors.any(|sector| self.kind(self.frame(sector)) == Kind::Other) {
            return Err(NOT_PLAIN);
        }
        let new_ends = self.new_ends(effects);
        bytes.reserve_exact(sectors * len + self.tail.len() - bytes.len());
        bytes.resize(sectors * len, 0);
        for index in (0..sectors).rev() {
            let data = index * DATA..(index + 1) * DATA;
            let shift = if index < added.end { 0 } else { added.len() };
            let (mut frame, mut is_changed): (Cow<[u8]>, _) = match added.contains(&index) {
                true => (self.new_frame(last, index + 1 - added.start).into(), true),
                false => (
                    self.frame(index - shift).into(),
                    crc32fast::hash(&bytes[data.clone()]) != self.hashes[index - shift],
                ),
            };
            if new_ends.contains(&index) && self.kind(&frame) == Kind::Mode2Form1 {
                [SUBMODE, SUBMODE + 4]
                    .iter()
                    .for_each(|at| frame.to_mut()[at - self.skipped()] |= END_OF_RECORD_AND_FILE);
                is_changed = true;
            }
            let (kind, start) = (self.kind(&frame), self.data_start(&frame));
            bytes.copy_within(data, index * len + start);
            let sector = &mut bytes[index * len..][..len];
            sector[..start].copy_from_slice(&frame[..start]);
            sector[start + DATA..].copy_from_slice(&frame[start..]);
            if shift > 0 {
                advance(sector, shift);
            }
            if is_changed && kind == Kind::Other {
                return Err(NOT_PLAIN);
            } else if is_changed || shift > 0 && kind == Kind::Mode1 {
                let (mut raw, kept) = ([0; RAW], RAW.min(len));
                raw[RAW - kept..].copy_from_slice(&sector[..kept]);
                seal(&mut raw, kind);
                sector[..kept].copy_from_slice(&raw[RAW - kept..]);
            }
        }
        bytes.extend(&self.tail);
        Ok(())
    }
}

/// Computes the EDC and both parities.
fn seal(sector: &mut [u8], kind: Kind) {
    let edc_at = kind.data_start() + DATA;
    let covered = if kind == Kind::Mode1 { 0 } else { SUBHEADER };
    let edc = EDC.checksum(&sector[covered..edc_at]);
    sector[edc_at..P_PARITY].fill(0);
    sector[edc_at..][..4].copy_from_slice(&edc.to_le_bytes());

    // Mode 2 leaves the address out of the parity.
    let address: [u8; 4] = std::array::from_fn(|i| sector[ADDRESS + i]);
    if kind == Kind::Mode2Form1 {
        sector[ADDRESS..SUBHEADER].fill(0);
    }
    // The covered bytes are a grid of 16-bit words, 43 to a row. P runs down its columns and Q along its diagonals.
    parity(sector, P_PARITY, 43, |column, row| 43 * row + column);
    parity(sector, Q_PARITY, 26, |diagonal, column| (43 * diagonal + 44 * column) % (43 * 26));
    sector[ADDRESS..SUBHEADER].copy_from_slice(&address);
}

/// Writes two Reed-Solomon check words for each of `lines`, whose words `word` locates.
fn parity(sector: &mut [u8], at: usize, lines: usize, word: impl Fn(usize, usize) -> usize) {
    /// Multiplication by x in GF(256).
    fn double(value: u8) -> u8 {
        value << 1 ^ if value & 0x80 != 0 { 0x1D } else { 0 }
    }
    /// Division by x + 1.
    const THIRDS: [u8; 256] = {
        let (mut thirds, mut value) = ([0; 256], 0);
        while value < 256 {
            thirds[(value ^ value << 1 ^ if value & 0x80 != 0 { 0x1D } else { 0 }) & 0xFF] = value as u8;
            value += 1;
        }
        thirds
    };

    let words = (at - ADDRESS) / 2 / lines;
    for (line, half) in (0..lines).flat_map(|line| [(line, 0), (line, 1)]) {
        let bytes = (0..words).map(|index| sector[ADDRESS + 2 * word(line, index) + half]);
        let (weighted, sum) =
            bytes.fold((0, 0), |(weighted, sum), byte| (double(weighted ^ byte), sum ^ byte));
        let first = THIRDS[usize::from(double(weighted) ^ sum)];
        sector[at + 2 * line + half] = first;
        sector[at + 2 * (lines + line) + half] = first ^ sum;
    }
}
