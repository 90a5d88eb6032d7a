//! An edit as changes to ranges of some bytes, and the one function that joins edits.

use std::ops::Range;

/// The bytes that take the place of a range. Those of the same length may equal some of the old ones: the edit then
/// relies on these, and no other may change them.
#[derive(Debug, Clone, PartialEq)]
pub struct Splice {
    pub range: Range<usize>,
    pub bytes: Vec<u8>,
}

impl Splice {
    pub fn new(range: Range<usize>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { range, bytes: bytes.into() }
    }

    /// Bytes that replace as many others.
    pub fn over(at: usize, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { range: at..at + bytes.len(), bytes }
    }

    /// Whether all that lies behind it stays where it is.
    pub fn is_in_place(&self) -> bool {
        self.range.len() == self.bytes.len()
    }

    /// The same, where its bytes start at `start` in larger ones.
    pub fn from(self, start: usize) -> Self {
        Self { range: start + self.range.start..start + self.range.end, ..self }
    }

    fn within(&self, range: &Range<usize>) -> &[u8] {
        &self.bytes[range.start - self.range.start..range.end - self.range.start]
    }
}

/// `old` with changes that are in order, and do not overlap.
pub fn apply<'a>(old: &[u8], changes: impl IntoIterator<Item = &'a Splice>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(old.len());
    let mut done = 0;
    for change in changes {
        bytes.extend(&old[done..change.range.start]);
        bytes.extend(&change.bytes);
        done = change.range.end;
    }
    bytes.extend(&old[done..]);
    bytes
}

/// The changes that turn `old` into `new`, where nothing is known of either. If the length differs, everything
/// behind the first difference may have moved.
pub fn between(old: &[u8], new: &[u8]) -> Vec<Splice> {
    if old.len() != new.len() {
        let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        return vec![Splice::new(same..old.len(), &new[same..])];
    }
    let mut changes: Vec<Splice> = Vec::new();
    for at in (0..old.len()).filter(|&at| old[at] != new[at]) {
        match changes.last_mut() {
            Some(last) if last.range.end == at => {
                last.range.end += 1;
                last.bytes.push(new[at]);
            }
            _ => changes.push(Splice::over(at, [new[at]])),
        }
    }
    changes
}

/// The same, where each unit changes as a whole. A unit is its range in `old` and in `new`, and they are in order.
pub fn by_units(old: &[u8], new: &[u8], units: impl IntoIterator<Item = [Range<usize>; 2]>) -> Vec<Splice> {
    let mut changes = Vec::new();
    let (mut old_done, mut new_done) = (0, 0);
    for [was, now] in units.into_iter().chain([[old.len()..old.len(), new.len()..new.len()]]) {
        let in_front = between(&old[old_done..was.start], &new[new_done..now.start]);
        changes.extend(in_front.into_iter().map(|change| change.from(old_done)));
        (old_done, new_done) = (was.end, now.end);
        if old[was.clone()] != new[now.clone()] {
            changes.push(Splice::new(was, &new[now]));
        }
    }
    changes
}

/// Tells where a byte lies after some changes.
pub struct Shifts(Vec<(usize, usize)>);

impl Shifts {
    pub fn of(changes: &[Splice]) -> Self {
        // Where the bytes behind each change start, before and after.
        let mut starts = vec![(0, 0)];
        for change in changes {
            let (old, new) = starts[starts.len() - 1];
            starts.push((change.range.end, new + change.range.start - old + change.bytes.len()));
        }
        Self(starts)
    }

    pub fn moved(&self, at: usize) -> usize {
        let (old, new) = self.0[self.0.partition_point(|&(old, _)| old <= at) - 1];
        at - old + new
    }
}

/// Two edits that change some bytes in different ways.
#[derive(Debug, PartialEq)]
pub struct Clash<Name> {
    pub names: [Name; 2],
    pub at: usize,
}

/// The changes of several edits of the same bytes, each with the name of its edit, in order and with no overlap.
/// Changes that do not touch are all kept. Those that overlap must be equal, or be in place and agree.
pub fn join<Name: Clone>(mut all: Vec<(Name, Splice)>) -> Result<Vec<(Name, Splice)>, Vec<Clash<Name>>> {
    all.sort_by_key(|(_, change)| (change.range.start, change.range.end));
    let mut joined: Vec<(Name, Splice)> = Vec::new();
    let mut clashes = Vec::new();
    for (name, change) in all {
        let touches = |(_, other): &&(Name, Splice)| {
            other.range.end > change.range.start || other.range == change.range
        };
        let touched: Vec<_> = joined.iter().rev().take_while(touches).collect();
        if let Some((other, _)) = touched.iter().find(|(_, other)| !agree(other, &change)) {
            clashes.push(Clash { names: [other.clone(), name], at: change.range.start });
            continue;
        }
        match touched.first().map(|(_, last)| last.range.end) {
            None => joined.push((name, change)),
            Some(done) if done < change.range.end => {
                joined.push((name, Splice::over(done, change.within(&(done..change.range.end)))));
            }
            Some(_) => {}
        }
    }
    if clashes.is_empty() { Ok(joined) } else { Err(clashes) }
}

fn agree(a: &Splice, b: &Splice) -> bool {
    if !a.is_in_place() || !b.is_in_place() {
        return a == b;
    }
    let shared = a.range.start.max(b.range.start)..a.range.end.min(b.range.end);
    shared.is_empty() || a.within(&shared) == b.within(&shared)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(first: Splice, second: Splice) -> Option<String> {
        let changes = join(vec![("first", first), ("second", second)]).ok()?;
        String::from_utf8(apply(b"abcdefgh", changes.iter().map(|(_, change)| change))).ok()
    }

    #[test]
    fn changes_are_kept_unless_they_disagree() {
        let cases = [
            (Splice::over(0, "AB"), Splice::over(2, "CD"), Some("ABCDefgh")),
            (Splice::over(1, "BCD"), Splice::over(2, "CDE"), Some("aBCDEfgh")),
            (Splice::over(1, "BCDE"), Splice::over(2, "C"), Some("aBCDEfgh")),
            (Splice::over(1, "BCD"), Splice::over(3, "d"), None),
            (Splice::new(0..1, "long"), Splice::over(7, "H"), Some("longbcdefgH")),
            (Splice::new(2..4, ""), Splice::new(2..4, ""), Some("abefgh")),
            (Splice::new(2..4, "x"), Splice::over(3, "x"), None),
            (Splice::new(4..4, "x"), Splice::new(4..4, "y"), None),
            (Splice::new(4..4, "x"), Splice::over(3, "DE"), None),
            (Splice::new(4..4, "x"), Splice::over(4, "E"), Some("abcdxEfgh")),
        ];
        for (first, second, expected) in cases {
            assert_eq!(joined(first.clone(), second.clone()).as_deref(), expected, "{first:?}, {second:?}");
            assert_eq!(joined(second, first).as_deref(), expected);
        }
    }

    #[test]
    fn a_unit_changes_whole_and_what_lies_behind_it_moves() {
        let changes = by_units(b"1 one 2", b"3 once 2", [[2..5, 2..6]]);
        assert_eq!(changes, [Splice::over(0, "3"), Splice::new(2..5, "once")]);
        assert_eq!([2, 5, 6].map(|at| Shifts::of(&changes).moved(at)), [2, 6, 7]);
    }
}
