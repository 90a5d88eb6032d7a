//! Estimates how long a game takes to unpack a stream.

use crate::decode::Stream;
use crate::decode::identify::identify;
use crate::decode::sink::{Cursor, Sink};
use crate::encode::cycles;
use crate::encode::huffman::Histogram;
use crate::format::limits;
use crate::format::token::Sequence;
use crate::{Error, Method, UnpackOptions};
use core::time::Duration;

const CYCLES_A_SECOND: f64 = 7e6;

/// About how long ProPack's compact routine takes to unpack a stream on a 68000 at 7 MHz.
///
/// It is `None` for what that routine cannot read: stored, old and block formats. It needs no key.
pub fn load_time(stream: &[u8], options: &UnpackOptions) -> Result<Option<Duration>, Error> {
    let stream = identify(stream, options)?;
    let cycles = stream.header.has_chunks().then(|| count(&stream)).transpose()?;
    Ok(cycles.map(|cycles| Duration::from_secs_f64(cycles as f64 / CYCLES_A_SECOND)))
}

fn count(stream: &Stream) -> Result<u64, Error> {
    let bytes = stream.header.payload_len as u64;
    if stream.header.method == Method::Two {
        let mut counter = Method2(bytes * u64::from(cycles::METHOD2_BYTE) + u64::from(cycles::METHOD2_CALL));
        stream.walk(&mut counter)?;
        return Ok(counter.0);
    }
    let mut counter = Method1 { cycles: bytes * u64::from(cycles::METHOD1_BYTE), chunk: None, run: 0 };
    stream.walk(&mut counter)?;
    counter.end_chunk();
    Ok(counter.cycles)
}

struct Method1 {
    cycles: u64,
    chunk: Option<Histogram>,
    run: usize,
}

impl Method1 {
    /// Some packers have wider tables. Their values count as the widest that ProPack has.
    fn add(&mut self, length: usize, distance: usize) {
        let [run, length, distance] =
            [core::mem::take(&mut self.run), length, distance].map(|value| value.min(limits::CHUNK_SIZE));
        self.chunk.get_or_insert_default().add(&Sequence::new(run, length, distance));
    }

    fn end_chunk(&mut self) {
        if self.chunk.is_some() {
            self.add(0, 0);
        }
        self.cycles += self.chunk.take().map_or(0, |histogram| cycles::method1_chunk(&histogram));
    }
}

impl Sink for Method1 {
    fn chunk(&mut self, _at: &Cursor) {
        self.end_chunk();
        self.chunk = Some(Histogram::default());
    }

    fn literals(&mut self, _at: &Cursor, bytes: &[u8]) {
        self.run = bytes.len();
    }

    fn copy(&mut self, _at: &Cursor, distance: usize, length: usize) {
        self.add(length, distance);
    }
}

struct Method2(u64);

impl Sink for Method2 {
    fn literals(&mut self, _at: &Cursor, bytes: &[u8]) {
        self.0 += u64::from(if bytes.len() == 1 {
            cycles::METHOD2_LITERAL
        } else {
            cycles::method2_block(bytes.len())
        });
    }

    fn copy(&mut self, _at: &Cursor, distance: usize, length: usize) {
        self.0 += u64::from(cycles::method2_match(length, distance));
        self.0 -= if distance == 1 { u64::from(cycles::METHOD2_REPEAT_SAVING) * length as u64 } else { 0 };
    }
}
