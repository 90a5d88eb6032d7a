//! The rows of Dungeon Keeper's `creature.tab`. Each sprite lies in a frame, which all of its animation shares.

use crate::assets::{Unfit, unfit};
use std::ops::Range;

pub(super) const ROW_LEN: usize = 16;

/// These have a byte for the width, and then one for the height.
const SIZE: usize = 4;
const FRAME_SIZE: usize = 6;
const PLACE_IN_FRAME: usize = 10;

const TURNS: usize = 8;
const FRAME_COUNT: usize = 9;

/// An animation that turns has its frames from so many sides.
const SIDES: usize = 5;

/// The rows of the animation that has this one.
fn animation(rows: &[[u8; ROW_LEN]], nth: usize) -> Range<usize> {
    let mut start = 0;
    loop {
        let sides = if rows[start][TURNS] == 2 { SIDES } else { 1 };
        let end = rows.len().min(start + sides * usize::from(rows[start][FRAME_COUNT].max(1)));
        if nth < end {
            return start..end;
        }
        start = end;
    }
}

/// Enlarges the frames around a sprite until it lies inside its own. One that `is_new` starts in the corner.
pub(super) fn fit(index: &mut [u8], nth: usize, is_new: bool) -> Result<(), Unfit> {
    let rows = index.as_chunks_mut::<ROW_LEN>().0;
    if is_new {
        rows[nth][PLACE_IN_FRAME..][..2].fill(0);
        rows[nth][FRAME_COUNT] = rows[nth][FRAME_COUNT].max(1);
    }
    let frames = animation(rows, nth);
    for side in 0..2 {
        let reach = rows[nth][PLACE_IN_FRAME + side].checked_add(rows[nth][SIZE + side]);
        let reach = reach
            .ok_or_else(|| unfit(format!("sprite {nth:04} would reach past 255 pixels in its frame")))?;
        if reach > rows[nth][FRAME_SIZE + side] {
            for row in &mut rows[frames.clone()] {
                row[FRAME_SIZE + side] = row[FRAME_SIZE + side].max(reach);
            }
        }
    }
    Ok(())
}
