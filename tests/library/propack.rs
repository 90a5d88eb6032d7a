//! `Level::ProPack` against the rule in docs/propack.md, followed word for word and slowly.

use crate::check;
use crate::common::payloads::{Random, structured};
use crate::common::reference::{self, Match};
use rnc::{Dialect, Level, Method, PackOptions};
use std::collections::HashMap;

struct Rule<'a> {
    data: &'a [u8],
    dialect: Dialect,
    window: usize,
    longest: usize,
    horizon: usize,
    /// The indexed positions with their remembered runs, by their first two bytes and oldest first.
    index: HashMap<&'a [u8], Vec<(usize, usize)>>,
}

impl Rule<'_> {
    fn run(&self, at: usize) -> usize {
        self.data[at..self.horizon].iter().take_while(|&&byte| byte == self.data[at]).count()
    }

    fn candidates(&self, at: usize) -> &[(usize, usize)] {
        let all = self.index.get(&self.data[at..at + 2]).map_or(&[][..], Vec::as_slice);
        &all[all.partition_point(|&(position, _)| at - position > self.window)..]
    }

    /// The length and the distance.
    fn find(&self, at: usize) -> (usize, usize) {
        let (run, mut best) = (self.run(at), (0, 0));
        for &(position, remembered) in self.candidates(at) {
            let (length, distance) = match at - position {
                back if remembered > back => (run, 1),
                back if remembered < run => (remembered, back),
                back => {
                    let distance = back - (remembered - run);
                    let agrees = |&i: &usize| self.data[i] == self.data[i - distance];
                    (run + (at + run..self.horizon).take(self.longest).take_while(agrees).count(), distance)
                }
            };
            if length.min(self.longest) >= best.0 {
                best = (length.min(self.longest), distance);
            }
            if best.0 == self.longest && self.dialect == Dialect::FirstLongest {
                break;
            }
        }
        if best.0 == 2 && best.1 > 256 { (0, 0) } else { best }
    }

    fn look_ahead(&self, at: usize) -> usize {
        let leaving = self.candidates(at).first().is_some_and(|&(position, _)| at - position == self.window);
        let least = if self.run(at) >= 3 && leaving { self.run(at + 1).min(self.longest) } else { 0 };
        self.find(at + 1).0.max(least)
    }

    fn index_token(&mut self, start: usize, length: usize) {
        let data = self.data;
        for at in (start..start + length).filter(|at| at + 1 < data.len()) {
            let mid_run = at > start && at + 1 < self.horizon && data[at - 1..=at + 1] == [data[at]; 3];
            if !mid_run || self.dialect == Dialect::EveryPosition {
                let run = self.run(at);
                self.index.entry(&data[at..at + 2]).or_default().push((at, run));
            }
        }
    }

    /// The matches, and where the chunks start.
    fn parse(mut self) -> (Vec<Match>, Vec<usize>) {
        let (mut at, mut matches, mut chunks) = (0, Vec::new(), Vec::new());
        while at < self.data.len() {
            chunks.push(at);
            self.horizon = self.data.len().min(at + 65_535 - self.window);
            let (limit, earlier_matches) = (self.horizon.min(at + 12_288), matches.len());
            while at + 1 < limit {
                let (mut length, distance) = self.find(at);
                if length < 2 || (limit - at >= 3 && self.look_ahead(at) > length) {
                    length = 1;
                } else if at + length > limit && matches.len() > earlier_matches {
                    break;
                } else {
                    length = length.min(limit - at);
                    matches.push((at, length, distance));
                }
                self.index_token(at, length);
                at += length;
            }
            if limit == self.data.len() {
                break;
            }
        }
        (matches, chunks)
    }
}

#[test]
fn the_quick_finder_follows_the_rule() {
    fn property(seed: u64) {
        let mut random = Random(seed);
        let method = crate::METHODS[random.below(2)];
        let dialect = [Dialect::Standard, Dialect::FirstLongest, Dialect::EveryPosition][random.below(3)];
        let (widest, longest) = if method == Method::One { (32_768, 4096) } else { (4096, 255) };
        let window = [widest, widest, 1024, 300][random.below(4)];
        let len = 1 + [500, 14_000, 14_000, 70_000].map(|most| random.below(most))[random.below(4)];
        let data = &structured(seed, len, [4, 8, 13][random.below(3)]);

        let options = PackOptions::new().level(Level::ProPack).method(method).dialect(dialect).window(window);
        let ours = reference::decode(&rnc::pack(data, &options).unwrap(), 0).unwrap();
        let rule =
            Rule { data, dialect, window, longest: longest.min(window), horizon: 0, index: HashMap::new() };
        let (matches, chunks) = rule.parse();
        assert_eq!(
            ours.matches.iter().zip(&matches).find(|(ours, theirs)| ours != theirs),
            None,
            "{options:?}"
        );
        assert_eq!((ours.matches.len(), ours.chunks), (matches.len(), chunks));
    }
    check(200, property as fn(u64));
}
