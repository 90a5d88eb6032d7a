//! Lays streams out in one stretch of bytes: in their order, and each as near its old place as can be.

use crate::game::references::Reference;
use std::ops::Range;

/// Starts are `phase` more than a multiple of `step`.
#[derive(Clone, Copy)]
pub(super) struct Alignment {
    pub step: usize,
    pub phase: usize,
}

impl Alignment {
    /// What all of `extents`, which are in order, keep to.
    pub fn of(extents: &[Range<usize>]) -> Self {
        /// A CD's sector, and what chance or habit can explain.
        const WIDEST: usize = 2048;
        const USUAL: usize = 16;

        let Some(first) = extents.first().map(|extent| extent.start) else {
            return Self { step: 1, phase: 0 };
        };
        let bits =
            extents.iter().fold(if extents.len() < 3 { first | USUAL } else { WIDEST }, |bits, extent| {
                bits | (extent.start - first)
            });
        let step = 1 << bits.trailing_zeros();
        // Streams that lie far apart were put at round addresses by hand.
        let packed = extents.windows(2).filter(|pair| pair[1].start - pair[0].end < step).count();
        let step = if 2 * packed >= extents.len() { step } else { step.min(USUAL) };
        Self { step, phase: first % step }
    }

    pub fn up(self, at: usize) -> usize {
        at + (self.phase.wrapping_sub(at) & (self.step - 1))
    }

    fn down(self, at: usize) -> usize {
        at.saturating_sub(at.wrapping_sub(self.phase) & (self.step - 1))
    }
}

/// A stream and its header, as a shape.
#[derive(Clone)]
pub(super) struct Piece<'a> {
    /// Where it would like to start.
    pub wish: usize,
    pub len: usize,
    pub is_movable: bool,
    /// It must start where the piece before it ends, rounded as this says.
    pub link: Option<&'a Reference>,
    pub address: Option<&'a Reference>,
    /// The starts that its references can express.
    pub reach: Range<usize>,
    pub alignment: Alignment,
    pub bank: Option<usize>,
}

impl Piece<'_> {
    fn alignment_at(&self, at: usize) -> Alignment {
        let step = self.address.map_or(1, |address| address.alignment_at(at));
        if step > self.alignment.step { Alignment { step, phase: 0 } } else { self.alignment }
    }

    /// The end of the bank that it would cross from `start`.
    fn crossed(&self, start: usize) -> Option<usize> {
        self.bank.filter(|bank| start % bank + self.len > *bank).map(|bank| (start / bank + 1) * bank)
    }

    /// Its first possible start from `at` on.
    pub fn earliest(&self, at: usize) -> usize {
        let up = |at: usize| self.alignment_at(self.alignment.up(at)).up(at);
        let start = up(at.max(self.reach.start));
        self.crossed(start).map_or(start, up)
    }

    /// Its last possible start if it must end by `end`.
    fn latest(&self, end: usize) -> usize {
        let down = |at: usize| self.alignment_at(at).down(at);
        let start = down(end.saturating_sub(self.len).min(self.reach.end.saturating_sub(1)));
        self.crossed(start).map_or(start, |bank_end| down(bank_end.saturating_sub(self.len)))
    }

    /// Its start if it has no choice.
    fn forced(&self, previous_end: usize) -> Option<usize> {
        if self.is_movable { self.link.map(|link| link.round(previous_end)) } else { Some(self.wish) }
    }
}

/// Bytes that streams may use, and those that lie in them. Only the first can be one that does not move.
#[derive(Clone)]
pub(super) struct Span {
    pub place: Range<usize>,
    pub members: Vec<usize>,
}

impl Span {
    /// By how many bytes its members are too long.
    pub fn missing(&self, pieces: &[Piece]) -> usize {
        let (mut end, mut missing) = (self.place.start, 0);
        for piece in self.members.iter().map(|&member| &pieces[member]) {
            let start = piece.forced(end).unwrap_or_else(|| piece.earliest(end));
            end = start + piece.len;
            missing = missing
                .max((start + 1).saturating_sub(piece.reach.end))
                .max(piece.crossed(start).map_or(0, |bank_end| end - bank_end));
        }
        missing.max(end.saturating_sub(self.place.end))
    }

    /// The start of each member, if nothing is [missing](Self::missing).
    pub fn lay(&self, pieces: &[Piece]) -> Vec<usize> {
        let mut starts = vec![0; self.members.len()];
        let mut end = self.place.end;
        for (start, &member) in starts.iter_mut().zip(&self.members).rev() {
            *start = pieces[member].latest(end);
            end = *start;
        }
        let mut end = self.place.start;
        for (start, piece) in starts.iter_mut().zip(self.members.iter().map(|&member| &pieces[member])) {
            *start = piece
                .forced(end)
                .unwrap_or_else(|| piece.earliest(piece.wish).min(*start).max(piece.earliest(end)));
            end = *start + piece.len;
        }
        starts
    }

    /// Each stretch that no member takes, and the index that a member there would have.
    pub fn holes(&self, pieces: &[Piece]) -> Vec<(usize, Range<usize>)> {
        let starts = self.lay(pieces);
        let ends = starts.iter().zip(&self.members).map(|(start, &member)| start + pieces[member].len);
        let holes =
            [self.place.start].into_iter().chain(ends).zip(starts.iter().copied().chain([self.place.end]));
        holes.map(|(start, end)| start..end).enumerate().filter(|(_, hole)| !hole.is_empty()).collect()
    }
}
