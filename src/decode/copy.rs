//! Match and literal copies. The wide ones write past their end, which the next token overwrites.

/// Bytes in one vector move.
const LANE: usize = 16;

/// A wide copy needs this many bytes past its end, in the source and in the target.
pub(super) const SLACK: usize = 2 * LANE;

/// From this length on, `memmove` beats a loop of vector moves.
const BULK: usize = 256;

/// Copies a match and touches nothing else.
pub(crate) fn copy_exact(out: &mut [u8], at: usize, distance: usize, length: usize) {
    let source = at - distance;
    let mut done = 0;
    // What has been copied repeats the source, so each step can take twice as much.
    while done < length {
        let step = (distance + done).min(length - done);
        out.copy_within(source..source + step, at + done);
        done += step;
    }
}

/// Copies a match. `out` must have [`SLACK`] bytes after it, and any byte after it may change.
#[inline(always)]
pub(super) fn copy_match(out: &mut [u8], at: usize, distance: usize, length: usize) {
    let source = at - distance;
    if length <= distance.min(SLACK) {
        out.copy_within(source..source + SLACK, at);
    } else if length <= distance.min(3 * SLACK) && at + 3 * SLACK <= out.len() {
        // Too many bytes cost less than a loop whose end cannot be predicted.
        out.copy_within(source..source + 3 * SLACK, at);
    } else if distance == 1 {
        let fill = [out[source]; SLACK];
        let mut done = 0;
        while done < length {
            out[at + done..][..SLACK].copy_from_slice(&fill);
            done += SLACK;
        }
    } else if length < BULK {
        // Only the first `distance` bytes of each move are sure to be right, so it advances by no more.
        let step = distance.min(SLACK);
        let mut done = 0;
        while done < length {
            out.copy_within(source + done..source + done + SLACK, at + done);
            done += step;
        }
    } else {
        copy_exact(out, at, distance, length);
    }
}

/// Copies `count` literals. Both slices must have [`SLACK`] bytes after them.
#[inline(always)]
pub(super) fn copy_literals(out: &mut [u8], literals: &[u8], count: usize) {
    out[..SLACK].copy_from_slice(&literals[..SLACK]);
    if count > SLACK {
        out[SLACK..count].copy_from_slice(&literals[SLACK..count]);
    }
}
