//! CDs in raw sectors of 2,352 bytes (ECMA-130). Opening leaves the 2,048 data bytes of each.

use super::{Form, Refusal};
use std::borrow::Cow;

const RAW: usize = 2352;
const DATA: usize = 2048;
const FRAME: usize = RAW - DATA;
const SYNC: [u8; 12] = [0, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 0];

static EDC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_CD_ROM_EDC);

/// Places in a raw sector.
const ADDRESS: usize = 12;
const MODE: usize = 15;
const SUBHEADER: usize = 16;
const SUBMODE: usize = 18;
const P_PARITY: usize = 0x81C;
const Q_PARITY: usize = 0x8C8;
const FORM_2: u8 = 0x20;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Mode1,
    Mode2Form1,
    /// Audio and form 2, which use all their bytes and must stay as they are.
    Other,
}

impl Kind {
    /// `sector` may be a frame, which starts alike.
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
    /// What each sector has before and behind its data.
    frames: Vec<[u8; FRAME]>,
    /// Bytes behind the last whole sector.
    tail: Vec<u8>,
    /// The hash of each sector's data, to tell which have changed. The others keep even a wrong EDC, which may
    /// be copy protection.
    hashes: Vec<u32>,
}

pub(super) fn open(bytes: &mut Cow<[u8]>) -> Option<Box<dyn Form>> {
    // A disc may start with an audio track, so one sector of each second is tried.
    let tried = if bytes.len().is_multiple_of(RAW) { usize::MAX } else { 1 };
    bytes
        .chunks_exact(RAW)
        .step_by(75)
        .take(tried)
        .find(|sector| sector.starts_with(&SYNC) && matches!(sector[MODE], 1 | 2))?;
    let bytes = bytes.to_mut();
    let sectors = bytes.len() / RAW;
    let mut cd = RawCd {
        frames: Vec::with_capacity(sectors),
        tail: bytes[sectors * RAW..].to_vec(),
        hashes: Vec::new(),
    };
    for index in 0..sectors {
        let sector = &bytes[index * RAW..][..RAW];
        let start = Kind::of(sector).data_start();
        let mut frame = [0; FRAME];
        frame[..start].copy_from_slice(&sector[..start]);
        frame[start..].copy_from_slice(&sector[start + DATA..]);
        cd.frames.push(frame);
        bytes.copy_within(index * RAW + start..index * RAW + start + DATA, index * DATA);
    }
    bytes.truncate(sectors * DATA);
    Some(Box::new(cd))
}

impl RawCd {
    fn data_start(&self, sector: usize) -> usize {
        self.frames.get(sector).map_or(Kind::Other, |frame| Kind::of(frame)).data_start()
    }
}

impl Form for RawCd {
    fn name(&self) -> &'static str {
        "raw CD"
    }

    fn outer(&self, inner: usize) -> usize {
        inner / DATA * RAW + self.data_start(inner / DATA) + inner % DATA
    }

    fn inner(&self, outer: usize) -> Option<usize> {
        let at = (outer % RAW).checked_sub(self.data_start(outer / RAW)).filter(|&at| at < DATA)?;
        Some(outer / RAW * DATA + at)
    }

    fn can_grow(&self) -> bool {
        false
    }

    fn remember(&mut self, plain: &[u8]) {
        self.hashes = plain.chunks(DATA).map(crc32fast::hash).collect();
    }

    fn close(&self, bytes: &mut Vec<u8>) -> Result<(), Refusal> {
        if bytes.len() != self.frames.len() * DATA {
            return Err(Refusal::Because("a CD cannot change its length"));
        }
        bytes.resize(self.frames.len() * RAW, 0);
        for (index, frame) in self.frames.iter().enumerate().rev() {
            let (kind, data) = (Kind::of(frame), index * DATA..(index + 1) * DATA);
            let is_changed = crc32fast::hash(&bytes[data.clone()]) != self.hashes[index];
            let start = kind.data_start();
            bytes.copy_within(data, index * RAW + start);
            let sector = &mut bytes[index * RAW..][..RAW];
            sector[..start].copy_from_slice(&frame[..start]);
            sector[start + DATA..].copy_from_slice(&frame[start..]);
            match kind {
                _ if !is_changed => {}
                Kind::Other => {
                    return Err(Refusal::Because(
                        "the change lies in audio or form 2 sectors, which must stay as they are",
                    ));
                }
                _ => seal(sector, kind),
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
