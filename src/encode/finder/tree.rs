//! A binary search tree of the window's positions, newest at the root.
//!
//! The path that inserts a position passes, for every length, the nearest match of that length.

use super::matches::{Effort, Offers};
use super::{hash, table, word};
use crate::encode::options::Bounds;
use alloc::{boxed::Box, vec::Vec};
use core::hint::select_unpredictable;

/// Each hash of three bytes has a tree of its own.
const ROOT_BITS: u32 = 15;

/// A node is named by its position plus this, so that 0 is out of every window.
const BIAS: usize = 1 << 16;

pub(super) struct Tree<'a> {
    data: &'a [u8],
    window: usize,
    depth: usize,
    enough: usize,
    roots: Box<[u32; 1 << ROOT_BITS]>,
    /// The lesser and the greater child of each position, in a ring that is longer than the window.
    children: Vec<u32>,
}

impl<'a> Tree<'a> {
    pub fn new(data: &'a [u8], bounds: Bounds, effort: Effort) -> Self {
        let ring = data.len().min(bounds.window + 1).next_power_of_two();
        let enough = effort.enough.min(bounds.max_match);
        Self {
            data,
            window: bounds.window,
            depth: effort.depth,
            enough,
            roots: table(),
            children: vec![0; 2 * ring],
        }
    }

    /// Makes `at` the root of its tree, and offers its matches.
    /// Returns whether the last may be longer than it was offered.
    #[inline(always)]
    pub fn visit(&mut self, at: usize, out: &mut Offers) -> bool {
        let (data, children) = (self.data, &mut self.children[..]);
        let limit = self.enough.min(data.len() - at);
        let Some(mask) = children.len().checked_sub(1).filter(|_| limit >= 3) else { return false };
        let bytes = word(data, at);
        let root = &mut self.roots[hash((bytes as u32) << 8, ROOT_BITS)];
        let mut node = core::mem::replace(root, (at + BIAS) as u32);
        // Where the next lesser and the next greater node go.
        let (mut lesser, mut greater) = (2 * at, 2 * at + 1);

        for _ in 0..self.depth {
            let distance = at + BIAS - node as usize;
            if distance > self.window {
                break;
            }
            let other = at - distance;
            // Both are read before the bytes choose one, so that the two waits for memory overlap.
            let (lesser_child, greater_child) =
                (children[(2 * other) & mask], children[(2 * other + 1) & mask]);
            let (mut same, mut theirs, mut ours) = (0, word(data, other), bytes);
            while theirs == ours && same < limit {
                same += 8;
                (theirs, ours) = (word(data, other + same), word(data, at + same));
            }
            let length = same + (theirs ^ ours).trailing_zeros() as usize / 8;
            if length >= limit {
                out.offer(limit, distance);
                // The two are equal as far as we look, so the new one takes the old one's place.
                children[lesser & mask] = lesser_child;
                children[greater & mask] = greater_child;
                return true;
            }
            out.offer(length, distance);
            let is_greater = theirs.swap_bytes() > ours.swap_bytes();
            let child = 2 * other + usize::from(!is_greater);
            children[select_unpredictable(is_greater, greater, lesser) & mask] = node;
            (lesser, greater) = select_unpredictable(is_greater, (lesser, child), (child, greater));
            node = select_unpredictable(is_greater, lesser_child, greater_child);
        }
        children[lesser & mask] = 0;
        children[greater & mask] = 0;
        false
    }
}
