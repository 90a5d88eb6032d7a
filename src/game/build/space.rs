//! Which bytes of a leaf streams may use: those that a user grants, and those that the leaf can gain.

use super::blocks::{Facts, Shape};
use crate::Format;
use crate::game::model::{Console, Error, IMAGE_LIMIT};
use crate::game::read::walk::Run;
use crate::game::stream::landmarks::{first_stream, padding};
use crate::media::rom::Rom;
use crate::media::{gaps, merge};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Free stretches, by place and by size.
#[derive(Default)]
pub(super) struct Free {
    ends: BTreeMap<usize, usize>,
    /// Whether it lies behind the leaf's end, its length, and its start.
    by_size: BTreeSet<(bool, usize, usize)>,
    len: usize,
    /// Streams may go behind the leaf's end, and not only push it along.
    takes_strays: bool,
    /// Where the last byte that was taken ends.
    pub used: usize,
}

impl Free {
    /// What `granted` has outside the blocks of a leaf of `len` bytes, and what that leaf gains up to `most`.
    pub fn new(shape: &Shape, granted: &[Range<usize>], len: usize, most: usize) -> Self {
        let mut free = Self { len, takes_strays: shape.takes_strays, ..Self::default() };
        let is_followed = shape.blocks.iter().skip(1).map(|next| next.follows).chain([false]);
        let held = shape.blocks.iter().zip(is_followed).map(|(it, is_followed)| {
            it.own.start..it.own.end.max(if is_followed { it.carried.end } else { 0 })
        });
        gaps(gaps(granted.into(), len).into_iter().chain(held).collect(), len)
            .into_iter()
            .for_each(|range| free.add(range));
        free.add(len..most);
        free
    }

    fn key(&self, range: &Range<usize>) -> (bool, usize, usize) {
        (range.end > self.len, range.len(), range.start)
    }

    fn remove(&mut self, range: &Range<usize>) {
        self.ends.remove(&range.start);
        self.by_size.remove(&self.key(range));
    }

    pub fn add(&mut self, mut range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        let before = self
            .ends
            .range(..range.start)
            .next_back()
            .map(|(&start, &end)| start..end)
            .filter(|it| it.end == range.start);
        let behind = self.ends.get(&range.end).map(|&end| range.end..end);
        for other in before
            .into_iter()
            .chain(behind)
            .filter(|it| self.takes_strays || it.end.max(range.end) <= self.len)
            .collect::<Vec<_>>()
        {
            self.remove(&other);
            range = range.start.min(other.start)..range.end.max(other.end);
        }
        self.ends.insert(range.start, range.end);
        self.by_size.insert(self.key(&range));
    }

    /// How many bytes are free from `start` on.
    pub fn at(&self, start: usize) -> usize {
        self.ends.get(&start).map_or(0, |end| end - start)
    }

    pub fn is_gain(&self, start: usize) -> bool {
        start >= self.len
    }

    /// The smallest stretch that takes `size` bytes, and where. `earliest` is the first start from an offset on.
    pub fn find(
        &self,
        size: usize,
        earliest: impl Fn(usize) -> Option<usize>,
    ) -> Option<(Range<usize>, usize)> {
        let inside = self.by_size.range((false, size, 0)..(true, 0, 0));
        let mut stretches = inside.chain(self.by_size.range((true, size, 0)..).filter(|_| self.takes_strays));
        stretches.find_map(|&(_, len, from)| {
            earliest(from).filter(|start| start + size <= from + len).map(|start| (from..from + len, start))
        })
    }

    pub fn take(&mut self, stretch: Range<usize>, part: Range<usize>) {
        self.remove(&stretch);
        self.used = self.used.max(part.end);
        self.add(stretch.start..part.start);
        self.add(part.end..stretch.end);
    }
}

/// Fails if `range` holds a stream, but for the one with index `own`, or a reference.
fn check_unused(
    run: &Run,
    facts: &Facts,
    own: Option<usize>,
    range: &Range<usize>,
    format: Format,
) -> Result<(), Error> {
    let (overlaps, bytes) =
        (|other: &Range<usize>| other.start < range.end && range.start < other.end, run.bytes);
    let extent = |index: usize| facts.links.start(index)..run.sites[index].end();
    let near = run.sites.partition_point(|site| site.end() <= range.start)..run.sites.len();
    let listed = near
        .take(2)
        .find(|&index| Some(index) != own && overlaps(&extent(index)))
        .map(|index| run.sites[index].position);
    let from = own.map(extent).filter(overlaps).map_or(range.start, |own| own.end).min(bytes.len());
    let unlisted =
        || Some(from + first_stream(&bytes[from..], range.end.min(bytes.len()).checked_sub(from)?, format)?);
    let what = match listed.or_else(unlisted) {
        Some(at) => format!("the stream at {:#x}", run.outer(at)),
        None if facts.has_field(range) => "a table or a pointer".into(),
        None if Rom::recognise(bytes).is_some_and(|rom| overlaps(&rom.header())) => "the ROM's header".into(),
        None => return Ok(()),
    };
    Err(Error::refused(format!(
        "{:#x}-{:#x} is not free: {what} lies there",
        run.outer(range.start),
        run.outer(range.end - 1) + 1
    )))
}

/// The stretches of this leaf among the image's offsets that a user granted.
pub(super) fn granted(
    run: &Run,
    facts: &Facts,
    free: &[Range<usize>],
    format: Format,
) -> Result<Vec<Range<usize>>, Error> {
    let mut ranges = Vec::new();
    for range in free.iter().filter(|range| !range.is_empty()) {
        let refusal = |why| Error::refused(format!("{:#x}-{:#x} {why}", range.start, range.end));
        // A dump may have its bytes in another order, so both ends are tried.
        let ends = [range.start, range.start + 1, range.end.saturating_sub(2), range.end - 1];
        let [Some((first, a)), Some((_, b)), Some((_, c)), Some((last, d))] =
            ends.map(|at| run.container.locate(at.clamp(range.start, range.end - 1)))
        else {
            return Err(refusal("does not lie within the game's data"));
        };
        let inner = a.min(b)..c.max(d) + 1;
        if first == run.index && (last != first || inner.len() > range.len()) {
            return Err(refusal("is not one stretch of one file"));
        } else if first == run.index && !inner.is_empty() {
            check_unused(run, facts, None, &inner, format)?;
            ranges.push(inner);
        }
    }
    Ok(merge(ranges))
}

/// The most that an image can be expanded to. An archive needs no size, and a table at the end must stay there.
pub(super) fn largest(run: &Run, facts: &Facts, shape: &Shape) -> Option<usize> {
    let (len, tail) = (run.bytes.len(), run.sites[run.sites.len() - 1].end());
    let can_expand = run.container.is_one_leaf() && run.leaf().growth.limit(false).is_some();
    let largest = match Rom::recognise(run.bytes) {
        Some(rom) => Some(rom.largest(run.bytes).max(len)),
        None => (shape.takes_strays && !facts.has_field(&(tail..len))).then_some(IMAGE_LIMIT),
    };
    largest.filter(|_| can_expand)
}

/// For a stream that a user sends to the offset `to`: the bytes that it takes, and whether only padding was there.
pub(super) fn check_destination(
    run: &Run,
    facts: &Facts,
    (index, size): (usize, usize),
    (to, most): (usize, usize),
    shape: &Shape,
    format: Format,
) -> Result<(Range<usize>, bool), Error> {
    let (block, len) = (&shape.blocks[index], run.bytes.len());
    if block.follows || shape.blocks.get(index + 1).is_some_and(|next| next.follows) {
        return Err(Error::refused(
            "the game may take these streams in their order, so one cannot move alone",
        ));
    }
    let past_the_end = || (to + len).checked_sub(run.outer(len)).filter(|&at| at >= len);
    let start = run
        .inner(to)
        .or_else(past_the_end)
        .and_then(|at| at.checked_sub(block.site.position - block.carried.start));
    let start = start.ok_or_else(|| Error::refused(format!("{to:#x} does not lie in its file")))?;
    let (place, end) = (start..start + size, if shape.takes_strays { most.max(len) } else { len });
    let needs_even =
        Rom::recognise(run.bytes).is_some_and(|rom| matches!(rom.console, Console::MegaDrive | Console::N64));
    if place.end > end {
        return Err(Error::refused(format!(
            "at {to:#x} it would pass the end of its file by {} bytes",
            place.end - end
        )));
    } else if shape.bank.is_some_and(|bank| start % bank + size > bank) {
        return Err(Error::refused(format!("at {to:#x} it would cross a bank")));
    } else if needs_even && start % 2 != block.carried.start % 2 && to % 2 == 1 {
        return Err(Error::refused(format!("{to:#x} is odd, and this console needs an even address")));
    }
    check_unused(run, facts, Some(index), &place, format)?;
    let covered = &run.bytes[place.start.min(len)..place.end.min(len)];
    Ok((place, padding(covered) == covered.len()))
}
