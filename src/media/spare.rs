//! Which blocks of a floppy a file may grow into.
//!
//! Many games keep data in blocks that the disk calls free. So a block counts only if it is blank, and if no
//! other block of its track holds such data: a blank stretch can be part of it.

use std::ops::Range;

/// What formatters fill blocks with: a short pattern, or `DOS` and a counter on the Amiga.
fn is_blank(block: &[u8]) -> bool {
    block[4..] == block[..block.len() - 4] || block.chunks(4).all(|long| long.starts_with(b"DOS"))
}

/// A block that no file or directory owns.
pub(super) struct Unowned {
    pub number: usize,
    pub place: Range<usize>,
    pub is_marked_free: bool,
}

/// The numbers of the blocks to hand out, those of the longest free stretch first.
pub(super) fn spare_blocks(image: &[u8], unowned: &[Unowned], track_len: usize) -> Vec<usize> {
    let tracks = |block: &Unowned| block.place.start / track_len..=(block.place.end - 1) / track_len;
    let mut holds_data = vec![false; image.len().div_ceil(track_len)];
    for block in unowned.iter().filter(|block| !is_blank(&image[block.place.clone()])) {
        holds_data[tracks(block)].fill(true);
    }
    let spare =
        unowned.iter().filter(|block| block.is_marked_free && !holds_data[tracks(block)].contains(&true));
    let spare: Vec<_> = spare.map(|block| block.number).collect();
    let mut stretches: Vec<_> = spare.chunk_by(|a, b| a + 1 == *b).collect();
    stretches.sort_by_key(|stretch| std::cmp::Reverse(stretch.len()));
    stretches.concat()
}

/// Whether the bytes between a file's end and its last block's end may hold a stream that lies in no file.
pub(super) fn hides_a_stream(slack: &[u8]) -> bool {
    crate::scan(slack, &crate::UnpackOptions::new()).any(|candidate| candidate.payload.is_ok())
}
