//! The header of a 7z archive, as `7zFormat.txt` of the LZMA SDK describes it.

use crate::media::bundle::{MOST_FILES, damaged};
use std::io;

/// What the next field is.
const END: u8 = 0;
const HEADER: u8 = 1;
const MAIN_STREAMS: u8 = 4;
const FILES: u8 = 5;
const PACK_INFO: u8 = 6;
const UNPACK_INFO: u8 = 7;
const SUB_STREAMS: u8 = 8;
const SIZES: u8 = 9;
const CRCS: u8 = 10;
const BLOCKS: u8 = 11;
const UNPACKED_SIZES: u8 = 12;
const FILES_IN_BLOCKS: u8 = 13;
const EMPTY_STREAMS: u8 = 14;
const EMPTY_FILES: u8 = 15;
const NAMES: u8 = 17;
pub(super) const ENCODED_HEADER: u8 = 23;

/// No block has more coders, and no coder more inputs.
const MOST_CODERS: usize = 8;

pub(super) fn bad() -> io::Error {
    damaged("its directory is damaged: get another copy")
}

pub(super) struct Coder {
    pub method: Vec<u8>,
    pub properties: Vec<u8>,
    pub inputs: usize,
    /// Of its output.
    pub size: u64,
}

pub(super) struct Content {
    pub size: u64,
    pub crc: Option<u32>,
}

/// Files that are packed together. The inputs of its coders are numbered through them all.
pub(super) struct Block {
    pub coders: Vec<Coder>,
    /// Each input that is the output of a coder, and that coder.
    pub bindings: Vec<(usize, usize)>,
    /// The input that each packed stream goes to.
    pub packed_inputs: Vec<usize>,
    pub files: Vec<Content>,
}

impl Block {
    /// The coder whose output is the block's.
    pub fn last_coder(&self) -> io::Result<usize> {
        (0..self.coders.len())
            .find(|&coder| self.bindings.iter().all(|(_, bound)| *bound != coder))
            .ok_or_else(bad)
    }
}

#[derive(Default)]
pub(super) struct Streams {
    pub start: u64,
    pub packed_sizes: Vec<u64>,
    pub blocks: Vec<Block>,
}

pub(super) struct Entry {
    pub path: String,
    pub has_stream: bool,
    pub is_folder: bool,
}

#[derive(Default)]
pub(super) struct Archive {
    pub streams: Streams,
    pub entries: Vec<Entry>,
}

/// What is left of a header.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, len: usize) -> io::Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(bad)
    }

    pub fn array<const LEN: usize>(&mut self) -> io::Result<[u8; LEN]> {
        self.bytes(LEN)?.try_into().map_err(|_| bad())
    }

    fn byte(&mut self) -> io::Result<u8> {
        Ok(self.bytes(1)?[0])
    }

    /// Passes the next byte if it is this one.
    fn has(&mut self, kind: u8) -> bool {
        self.0.first() == Some(&kind) && self.byte().is_ok()
    }

    fn expect(&mut self, kind: u8) -> io::Result<()> {
        if self.has(kind) { Ok(()) } else { Err(bad()) }
    }

    /// The leading ones of its first byte say how many more it has.
    fn number(&mut self) -> io::Result<u64> {
        let first = self.byte()?;
        let more = first.leading_ones();
        let high = u64::from(first) & (0xFF >> more);
        Ok(self.bytes(more as usize)?.iter().rfold(high, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn count(&mut self, most: usize) -> io::Result<usize> {
        usize::try_from(self.number()?).ok().filter(|&count| count <= most).ok_or_else(bad)
    }

    fn bits(&mut self, count: usize) -> io::Result<Vec<bool>> {
        let bytes = self.bytes(count.div_ceil(8))?;
        Ok((0..count).map(|nth| bytes[nth / 8] & 0x80 >> (nth % 8) != 0).collect())
    }

    fn crcs(&mut self, count: usize) -> io::Result<Vec<Option<u32>>> {
        if !self.has(CRCS) {
            return Ok(vec![None; count]);
        }
        let are_given = if self.byte()? == 0 { self.bits(count)? } else { vec![true; count] };
        are_given
            .into_iter()
            .map(|is_given| is_given.then(|| self.array().map(u32::from_le_bytes)).transpose())
            .collect()
    }

    fn coder(&mut self) -> io::Result<Coder> {
        const HAS_SEVERAL_INPUTS: u8 = 0x10;
        const HAS_PROPERTIES: u8 = 0x20;

        let flags = self.byte()?;
        let mut coder = Coder {
            method: self.bytes(usize::from(flags & 15))?.into(),
            properties: Vec::new(),
            inputs: 1,
            size: 0,
        };
        if flags & HAS_SEVERAL_INPUTS != 0 {
            coder.inputs = self.count(MOST_CODERS)?;
            self.expect(1)?;
        }
        if flags & HAS_PROPERTIES != 0 {
            let len = self.count(self.0.len())?;
            coder.properties = self.bytes(len)?.into();
        }
        Ok(coder)
    }

    fn block(&mut self) -> io::Result<Block> {
        let coders = (0..self.count(MOST_CODERS)?).map(|_| self.coder()).collect::<io::Result<Vec<_>>>()?;
        let inputs: usize = coders.iter().map(|coder| coder.inputs).sum();
        let bindings = (1..coders.len())
            .map(|_| Ok((self.count(inputs)?, self.count(coders.len() - 1)?)))
            .collect::<io::Result<Vec<_>>>()?;
        let mut packed_inputs: Vec<_> =
            (0..inputs).filter(|input| bindings.iter().all(|(bound, _)| bound != input)).collect();
        if packed_inputs.len() > 1 {
            packed_inputs = packed_inputs.iter().map(|_| self.count(inputs)).collect::<io::Result<_>>()?;
        }
        Ok(Block { coders, bindings, packed_inputs, files: Vec::new() })
    }

    /// Each is taken to hold one file.
    fn blocks(&mut self) -> io::Result<Vec<Block>> {
        self.expect(BLOCKS)?;
        let count = self.count(MOST_FILES)?;
        self.expect(0)?;
        let mut blocks = (0..count).map(|_| self.block()).collect::<io::Result<Vec<_>>>()?;
        self.expect(UNPACKED_SIZES)?;
        for coder in blocks.iter_mut().flat_map(|block| &mut block.coders) {
            coder.size = self.number()?;
        }
        for (block, crc) in blocks.iter_mut().zip(self.crcs(count)?) {
            block.files = vec![Content { size: block.coders[block.last_coder()?].size, crc }];
        }
        self.expect(END).map(|()| blocks)
    }

    /// Cuts each block into its files.
    fn sub_streams(&mut self, blocks: &mut [Block]) -> io::Result<()> {
        let mut counts = vec![1; blocks.len()];
        if self.has(FILES_IN_BLOCKS) {
            counts = blocks.iter().map(|_| self.count(MOST_FILES)).collect::<io::Result<_>>()?;
        }
        self.has(SIZES);
        for (block, count) in blocks.iter_mut().zip(counts).filter(|(_, count)| *count != 1) {
            let mut left = block.files.remove(0).size;
            for is_last in (1..=count).map(|nth| nth == count) {
                let size = if is_last { left } else { self.number()? };
                left = left.checked_sub(size).ok_or_else(bad)?;
                block.files.push(Content { size, crc: None });
            }
        }
        let unchecked: Vec<_> =
            blocks.iter_mut().flat_map(|block| &mut block.files).filter(|file| file.crc.is_none()).collect();
        let crcs = self.crcs(unchecked.len())?;
        unchecked.into_iter().zip(crcs).for_each(|(file, crc)| file.crc = crc);
        self.expect(END)
    }

    pub fn streams(&mut self) -> io::Result<Streams> {
        let mut streams = Streams::default();
        if self.has(PACK_INFO) {
            streams.start = self.number()?;
            let count = self.count(MOST_FILES)?;
            self.expect(SIZES)?;
            streams.packed_sizes = (0..count).map(|_| self.number()).collect::<io::Result<_>>()?;
            self.crcs(count)?;
            self.expect(END)?;
        }
        if self.has(UNPACK_INFO) {
            streams.blocks = self.blocks()?;
        }
        if self.has(SUB_STREAMS) {
            self.sub_streams(&mut streams.blocks)?;
        }
        self.expect(END).map(|()| streams)
    }

    fn entries(&mut self) -> io::Result<Vec<Entry>> {
        let count = self.count(MOST_FILES)?;
        let mut are_empty = vec![false; count];
        let mut are_files = Vec::new();
        let mut names = Vec::new();
        while !self.has(END) {
            let kind = self.byte()?;
            let len = self.count(self.0.len())?;
            let mut own = Fields(self.bytes(len)?);
            match kind {
                EMPTY_STREAMS => are_empty = own.bits(count)?,
                EMPTY_FILES => {
                    are_files = own.bits(are_empty.iter().filter(|is_empty| **is_empty).count())?
                }
                NAMES => {
                    names = own
                        .0
                        .get(1..)
                        .unwrap_or_default()
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&unit| u16::from_le_bytes(unit))
                        .collect()
                }
                _ => {}
            }
        }
        let mut names =
            names.split(|&unit| unit == 0).map(|name| String::from_utf16_lossy(name).replace('\\', "/"));
        let mut are_files = are_files.into_iter();
        let entry = |is_empty: bool| Entry {
            path: names.next().unwrap_or_default(),
            has_stream: !is_empty,
            is_folder: is_empty && are_files.next() != Some(true),
        };
        Ok(are_empty.into_iter().map(entry).collect())
    }

    pub fn archive(&mut self) -> io::Result<Archive> {
        let mut archive = Archive::default();
        if self.0.is_empty() {
            return Ok(archive);
        }
        self.expect(HEADER)?;
        if self.has(MAIN_STREAMS) {
            archive.streams = self.streams()?;
        }
        if self.has(FILES) {
            archive.entries = self.entries()?;
        }
        Ok(archive)
    }
}
