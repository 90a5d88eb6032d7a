//! A binary search tree of the window's positions, newest at the root.
//!
//! The path that inserts a position passes, for every length, the nearest match of that length.

use super::matches::{Collector, Effort};
use super::{common_len, hash, table, word};
use crate::encode::options::Bounds;
use alloc::{boxed::Box, vec::Vec};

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

    /// Makes `at` the root of its tree, and offers its matches of three bytes or more.
    #[inline(always)]
    pub fn visit(&mut self, at: usize, out: &mut Collector) {
        let data = self.data;
        let limit = self.enough.min(data.len() - at);
        if limit < 3 {
            return;
        }
        let children = &mut self.children[..];
        let mask = children.len() - 1;
        let root = &mut self.roots[hash((word(data, at) as u32) << 8, ROOT_BITS)];
        let mut node = core::mem::replace(root, (at + BIAS) as u32);
        // Where the next lesser and greater nodes go, and how much the last ones had in common with `at`.
        let mut slots = [2 * at, 2 * at + 1];
        let mut shared = [0; 2];

        for _ in 0..self.depth {
            let distance = at + BIAS - node as usize;
            if distance > self.window {
                break;
            }
            let other = at - distance;
            let known = shared[0].min(shared[1]);
            let length = known + common_len(data, other + known, at + known, limit - known);
            if length == limit {
                let length = out.extend(at, distance);
                out.offer(length, distance);
                // The two are equal as far as we look, so the new one takes the old one's place.
                children[slots[0] & mask] = children[(2 * other) & mask];
                children[slots[1] & mask] = children[(2 * other + 1) & mask];
                return;
            }
            if length >= 3 {
                out.offer(length, distance);
            }
            let side = usize::from(data[other + length] > data[at + length]);
            children[slots[side] & mask] = node;
            slots[side] = 2 * other + 1 - side;
            shared[side] = length;
            node = children[slots[side] & mask];
        }
        children[slots[0] & mask] = 0;
        children[slots[1] & mask] = 0;
    }
}
