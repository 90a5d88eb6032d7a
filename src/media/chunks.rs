//! Files of chunks, as IFF and RIFF are. Each chunk has four letters and a length in front of its body.

use super::encoding::Encoding;
use std::ops::Range;

const TAG_LEN: usize = 4;
pub(crate) const HEADER_LEN: usize = 8;

/// The bodies of these start with four more letters, and then have chunks.
const GROUPS: [&[u8; 4]; 5] = [b"FORM", b"LIST", b"CAT ", b"RIFF", b"RIFX"];

const DEEPEST: usize = 8;

pub(crate) struct Chunk {
    /// For a group, these are the letters in its body.
    pub tag: String,
    pub body: Range<usize>,
    /// A group has some.
    pub inside: Vec<Chunk>,
}

impl Chunk {
    pub fn length_at(&self) -> usize {
        self.body.start - TAG_LEN
    }

    /// It and all the chunks inside it, each before its own.
    pub fn with_inner(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.inside.iter().flat_map(Self::with_inner)).collect()
    }
}

pub(crate) struct Chunks {
    pub outermost: Vec<Chunk>,
    pub encoding: Encoding,
    /// A body of an odd length has one more byte behind it.
    pub is_padded: bool,
    /// Other bytes may follow from here on.
    pub end: usize,
}

struct Reader<'a> {
    bytes: &'a [u8],
    encoding: Encoding,
    is_padded: bool,
}

fn tag(bytes: &[u8]) -> Option<&[u8; TAG_LEN]> {
    bytes
        .first_chunk()
        .filter(|tag| tag[0].is_ascii_alphanumeric() && tag.iter().all(|byte| (b' '..=b'~').contains(byte)))
}

impl Reader<'_> {
    /// The chunks that `range` starts with, and where they end.
    fn list(&self, range: Range<usize>, depth: usize) -> (Vec<Chunk>, usize) {
        let mut chunks = Vec::new();
        let mut at = range.start;
        while let Some(chunk) = self.chunk(at..range.end, depth) {
            at = range.end.min(chunk.body.end + usize::from(self.is_padded) * (chunk.body.len() % 2));
            chunks.push(chunk);
        }
        (chunks, at)
    }

    fn chunk(&self, range: Range<usize>, depth: usize) -> Option<Chunk> {
        let bytes = &self.bytes[range.clone()];
        let mut letters = tag(bytes)?;
        let len = usize::try_from(self.encoding.read(&bytes[TAG_LEN..])?)
            .ok()
            .filter(|len| *len <= bytes.len() - HEADER_LEN)?;
        let body = range.start + HEADER_LEN..range.start + HEADER_LEN + len;
        let mut inside = Vec::new();
        if GROUPS.contains(&letters) && depth < DEEPEST {
            letters = tag(&self.bytes[body.clone()])?;
            let (chunks, end) = self.list(body.start + TAG_LEN..body.end, depth + 1);
            inside = Some(chunks).filter(|_| end == body.end)?;
        }
        Some(Chunk { tag: super::latin1(letters), body, inside })
    }
}

/// The chunks that `bytes` start with. With no group among them, there must be several, and nothing else.
pub(crate) fn read(bytes: &[u8]) -> Option<Chunks> {
    let as_written = |(encoding, is_padded)| {
        let (outermost, end) = Reader { bytes, encoding, is_padded }.list(0..bytes.len(), 0);
        let fills_all = outermost.len() > 1 && end == bytes.len();
        (!outermost.first()?.inside.is_empty() || fills_all).then_some(Chunks {
            outermost,
            encoding,
            is_padded,
            end,
        })
    };
    let ways = [
        (Encoding::U32Le, false),
        (Encoding::U32Le, true),
        (Encoding::U32Be, false),
        (Encoding::U32Be, true),
    ];
    ways.into_iter().filter_map(as_written).max_by_key(|chunks| chunks.end)
}
