//! What the games' own decoders can take. The packers stay inside these, and `hazards` checks them.

use crate::Method;

/// Byte 17 counts chunks, and most decoders trust it.
pub(crate) const CHUNKS: usize = 255;

/// The 8086 routine starts each chunk up to 0x800F bytes into a 64 KiB segment.
pub(crate) const CHUNK_SIZE: usize = 32_752;

/// The decoders' Huffman tables have this many slots.
pub(crate) const CLASSES: usize = 16;

/// The farthest distance that [`CLASSES`] can express.
pub(crate) const METHOD1_WINDOW: usize = 32_768;

/// No shipped file has a longer match, and longer ones gain only 0.01%.
pub(crate) const METHOD1_MATCH: usize = 4_096;

/// The farthest distance that method 2's codes can express.
pub(crate) const METHOD2_WINDOW: usize = 4_096;

/// The SNES, Lynx and Game Boy routines keep the length in 8 bits.
pub(crate) const METHOD2_MATCH: usize = 255;

/// The 68000 routine adds up to 2 for alignment, and counts the bytes that it saves in 8 bits.
pub(crate) const LEEWAY: usize = 253;

/// What ProPack adds to the leeway in method 2.
pub(crate) const METHOD2_LEEWAY_MARGIN: usize = 2;

/// KeeperFX and `dernc` refuse a chunk that starts with fewer packed bytes left.
pub(crate) const LAST_CHUNK_BYTES: usize = 6;

/// Earthworm Jim and Aladdin on the Mega Drive show glitches with farther matches.
pub(crate) const NARROW_WINDOW: usize = 16_384;

/// Our own default limit on a payload, far above what any game of the time could hold.
pub(crate) const PAYLOAD: usize = 256 << 20;

/// The farthest distance and the longest match of a method.
pub(crate) const fn widest(method: Method) -> (usize, usize) {
    match method {
        Method::Two => (METHOD2_WINDOW, METHOD2_MATCH),
        _ => (METHOD1_WINDOW, METHOD1_MATCH),
    }
}
