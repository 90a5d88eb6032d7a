//! Tables of the lengths of whole files. One length alone may be chance, and those of several in a column are not.

use super::haystack::{Filter, Haystack};
use crate::game::model::{Encoding, Holds, NodeId, Place, ROOT, Reference, Tree};
use std::collections::{HashMap, HashSet};

const ENCODINGS: [Encoding; 4] = [Encoding::U32Be, Encoding::U32Le, Encoding::U16Be, Encoding::U16Le];

const LONGEST_ROW: usize = 64;

/// A smaller number is a count or a flag all over a game.
const SHORTEST_FILE: usize = 0x40;

/// A table may have so many rows on end for files that this copy of the game lacks.
const MOST_MISSES: usize = 2;
const MISS_BITS: f64 = 3.0;

/// How many bits of evidence a table needs beyond what the search itself explains.
const MARGIN_BITS: f64 = 10.0;

/// The lengths of a game's files in one sense: as they lie on the disk, or unpacked.
struct Lengths {
    holds: Holds,
    all: HashSet<i64>,
    /// The files whose lengths are sought, by those.
    sought: HashMap<i64, Vec<NodeId>>,
}

pub(super) struct FileLengths {
    kinds: [Lengths; 2],
    filter: Filter,
    /// How many fields of the whole game could start a table.
    tries: f64,
    /// The lengths that several files have, which therefore do not say whose they are.
    shared: HashSet<(Holds, i64)>,
}

pub(crate) fn is_file(tree: &Tree, id: NodeId) -> bool {
    tree[id].is_file()
        || tree[id].piece().is_some_and(|piece| piece.part.path.is_some() && !piece.part.is_numbered)
}

impl FileLengths {
    pub fn new(tree: &Tree, changing: &HashSet<NodeId>, game_len: usize) -> Self {
        let mut kinds = [Holds::FileLength, Holds::PayloadLength].map(|holds| Lengths {
            holds,
            all: HashSet::new(),
            sought: HashMap::new(),
        });
        let mut shared = HashSet::new();
        for id in tree.descendants(ROOT).filter(|&id| is_file(tree, id)) {
            let unpacked = match tree[id].children[..] {
                [only] if tree[only].stream().is_some_and(|stream| stream.position == 0) => tree[only].len,
                _ => tree[id].len,
            };
            for (lengths, len) in
                kinds.iter_mut().zip([tree[id].len, unpacked]).filter(|(_, len)| *len >= SHORTEST_FILE)
            {
                if !lengths.all.insert(len as i64) {
                    shared.insert((lengths.holds, len as i64));
                }
                let is_its_own = lengths.holds == Holds::FileLength || unpacked != tree[id].len;
                if is_its_own && changing.contains(&id) {
                    lengths.sought.entry(len as i64).or_default().push(id);
                }
            }
        }
        let sought: Vec<_> = kinds.iter().flat_map(|lengths| lengths.sought.keys().copied()).collect();
        Self {
            kinds,
            filter: Filter::of(sought.into_iter()),
            tries: game_len as f64 * (LONGEST_ROW * ENCODINGS.len()) as f64,
            shared,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.kinds.iter().all(|lengths| lengths.sought.is_empty())
    }

    /// Each field of a table that has the length of a changing file, with that file.
    pub fn fields(&self, node: NodeId, haystack: &Haystack) -> Vec<(NodeId, Reference)> {
        let mut found: Vec<(NodeId, Reference)> = Vec::new();
        let mut taken = HashSet::new();
        for encoding in ENCODINGS.into_iter().filter(|_| !self.is_empty()) {
            let mut seeds = Vec::new();
            haystack.read_all(encoding, |at, number| {
                seeds.extend(self.filter.may_have(number).then_some((at, number)))
            });
            for (at, number) in seeds {
                for lengths in &self.kinds {
                    let Some(files) = lengths.sought.get(&number) else { continue };
                    let field = Reference::field(lengths.holds, encoding, 0).at(at).in_node(node);
                    let is_row = |stride: usize| {
                        lengths.bits(haystack, field, stride) >= self.tries.log2() + MARGIN_BITS
                    };
                    // A field's low bytes alone would pass for a narrower one.
                    if !field.places().any(|place: Place| taken.contains(&place))
                        && (encoding.width()..=LONGEST_ROW).any(is_row)
                    {
                        taken.extend(field.places());
                        let is_doubt = self.shared.contains(&(lengths.holds, number));
                        found.extend(files.iter().map(|&file| (file, Reference { is_doubt, ..field })));
                    }
                }
            }
        }
        found
    }
}

impl Lengths {
    /// How unlikely it is that chance made the column through `seed`.
    fn bits(&self, haystack: &Haystack, seed: Reference, stride: usize) -> f64 {
        let encoding = seed.encoding.expect("it is a field");
        let mut seen = HashSet::new();
        let mut bits = 0.0;
        for step in [stride as isize, -(stride as isize)] {
            let mut misses = 0;
            for at in std::iter::successors(Some(seed.place.at), |at| at.checked_add_signed(step)) {
                let Some(number) = haystack.read(encoding, at).filter(|_| misses <= MOST_MISSES) else {
                    break;
                };
                if !self.all.contains(&number) || !seen.insert(number) {
                    misses += usize::from(at != seed.place.at);
                    continue;
                }
                // Real data is full of small and round numbers.
                let telling = (number.ilog2() + 1 - number.trailing_zeros().saturating_sub(2)) as f64
                    + 2.0 * (encoding.width() - 2) as f64;
                let rivals = if at == seed.place.at { 1.0 } else { self.all.len() as f64 };
                bits += (telling - rivals.log2()).max(0.0) - MISS_BITS * std::mem::take(&mut misses) as f64;
            }
        }
        bits
    }
}
