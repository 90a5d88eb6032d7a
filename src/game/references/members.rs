//! Files whose members a game finds by their lengths: chunks, a length in front of each, or all of them in a head.
//!
//! Such a file accounts for each of its bytes, so all that lies behind a stream can shift with it.

use super::links::{Described, Length, Links};
use crate::game::model::{Certainty, Encoding, Holds, Reference};
use crate::media::chunks::{self, Chunk};
use std::ops::Range;

/// What members may be rounded up to.
const ALIGNMENTS: [usize; 4] = [1, 2, 4, 16];

/// The longest header of a member, and the longest row of a head.
const LONGEST_HEADER: usize = 32;

/// A head with the lengths lies within so many bytes of the first stream.
const LONGEST_HEAD: usize = 1 << 14;

/// More bytes behind the last chunk are data that something else may lead to.
const LONGEST_FOOTER: usize = 2048;

impl Links {
    /// Says that the game comes to a stream by passing over all that lies in front of it.
    fn chain_to(&mut self, site: usize, align: usize, certainty: Certainty) {
        if site > 0 {
            self.add(site, Reference { align: align as u32, certainty, ..Reference::new(Holds::Chain) });
            self.counted_gaps.insert(site - 1);
        }
    }

    fn chain_all(&mut self, what: &'static str, align: usize) {
        (0..self.sites.len()).for_each(|site| self.chain_to(site, align, Certainty::Guessed));
        self.indexes.push(Described { what, start: None, form: String::new(), streams: self.sites.len() });
    }

    pub(super) fn add_chunks(&mut self, bytes: &[u8]) -> bool {
        let Some(file) = chunks::read(bytes) else { return false };
        let all: Vec<_> = file.outermost.iter().flat_map(Chunk::with_inner).collect();
        let sites_in = |body: &Range<usize>| {
            let below = |at: usize| self.sites.partition_point(|site| site.position < at);
            below(body.start)..below(body.end)
        };
        let holding: Vec<_> = all
            .into_iter()
            .map(|chunk| (chunk, sites_in(&chunk.body)))
            .filter(|(_, sites)| !sites.is_empty())
            .collect();
        for (chunk, sites) in &holding {
            let field = Reference::field(Holds::FileLength, file.encoding, 0)
                .at(chunk.length_at())
                .in_node(self.node);
            self.claimed.extend(field.places());
            self.lengths.push(Length {
                field: Reference { certainty: Certainty::Known, ..field },
                of: chunk.body.clone(),
            });
            // The format says where a chunk lies, and not how the game finds several streams in one.
            if chunk.inside.is_empty() {
                self.chain_to(sites.start, if file.is_padded { 2 } else { 1 }, Certainty::Known);
            }
        }
        if bytes.len() - file.end <= LONGEST_FOOTER
            && holding.last().is_some_and(|(_, sites)| sites.end == self.sites.len())
        {
            self.counted_gaps.insert(self.sites.len() - 1);
        }
        self.step = if file.is_padded { 2 } else { 1 };
        self.indexes.extend(holding.first().map(|_| Described {
            what: "chunks",
            start: None,
            form: String::new(),
            streams: self.sites.len(),
        }));
        !holding.is_empty()
    }

    /// An offset that counts from inside a later chunk stays as it is while that chunk shifts, as a length does.
    pub(super) fn count_from_chunks(&mut self) {
        let first = self.sites[0].position as i64;
        for site in 0..self.sites.len() {
            let is_inner =
                |field: &mut Reference| field.is(Holds::Address) && field.unit == 0 && -field.base > first;
            for field in Vec::from_iter(self.references[site].extract_if(.., is_inner)) {
                self.lengths.push(Length { field, of: -field.base as usize..self.sites[site].position });
                self.add(site, Reference { certainty: Certainty::Known, ..Reference::new(Holds::Chain) });
            }
        }
    }

    /// Chains the streams if the lengths in front of them lead from each to the next, over any plain members.
    pub(super) fn chain_by_lengths_in_front(&mut self, bytes: &[u8]) {
        let is_in_front = |field: &&Reference| {
            field.is(Holds::StreamLength) && field.unit == 0 && field.place.at < self.sites[0].position
        };
        let Some(&length) = self.references[0].iter().find(is_in_front).filter(|_| self.sites.len() > 2)
        else {
            return;
        };
        let back = self.sites[0].position - length.place.at;
        // Where the next member's body starts, if one ends here.
        let leads_on = |site: usize, header: usize, align: usize| {
            let next_body = |end: usize| end.checked_next_multiple_of(align)?.checked_add(header);
            let next = |&body: &usize| {
                let len = length.encoding?.read(bytes.get(body - back..)?)? - length.base;
                next_body(body.checked_add(usize::try_from(len).ok()?)?)
            };
            let wanted = self.sites[site + 1].position;
            std::iter::successors(next_body(self.sites[site].end()), next).find(|&body| body >= wanted)
                == Some(wanted)
        };
        let mut ways = (back..=LONGEST_HEADER).flat_map(|header| ALIGNMENTS.map(|align| (header, align)));
        if let Some((_, align)) =
            ways.find(|&(header, align)| (0..self.sites.len() - 1).all(|site| leads_on(site, header, align)))
        {
            self.chain_all("a length in front of each member", align);
        }
    }

    /// Finds a head that has the length of each member, packed or not, and no address.
    pub(super) fn chain_by_lengths_in_head(&mut self, bytes: &[u8]) {
        let first = self.sites[0];
        if self.sites.len() < 3 {
            return;
        }
        let head = &bytes[..first.position];
        for &encoding in self.machine.numbers {
            let has_first = |&at: &usize| encoding.read(&head[at..]) == Some(first.stream_len as i64);
            for at in (head.len().saturating_sub(LONGEST_HEAD)..head.len()).filter(has_first) {
                let mut ways = (encoding.width()..=LONGEST_HEADER)
                    .flat_map(|stride| ALIGNMENTS.map(|align| (stride, align)));
                let Some((rows, align)) = ways.find_map(|(stride, align)| {
                    Some((self.rows_in_head(head, encoding, (at..).step_by(stride), align)?, align))
                }) else {
                    continue;
                };
                for (site, row) in rows.into_iter().enumerate() {
                    let length = Reference {
                        table: Some(at),
                        ..Reference::field(Holds::StreamLength, encoding, 0).at(row).in_node(self.node)
                    };
                    self.references[site].retain(|known| known.place != length.place);
                    self.add(site, length);
                }
                return self.chain_all("a head with the length of each member", align);
            }
        }
    }

    /// The row of each stream, if the lengths in `rows` lead from each to the next.
    fn rows_in_head(
        &self,
        head: &[u8],
        encoding: Encoding,
        rows: impl Iterator<Item = usize>,
        align: usize,
    ) -> Option<Vec<usize>> {
        let mut found = Vec::new();
        let mut position = self.sites[0].position;
        for row in rows {
            let Some(site) = self.sites.get(found.len()) else { break };
            let len = usize::try_from(encoding.read(head.get(row..)?)?).ok()?;
            if position == site.position && len == site.stream_len {
                found.push(row);
            } else if len == 0 || position.saturating_add(len) > site.position {
                return None;
            }
            position = (position + len).next_multiple_of(align);
        }
        Some(found)
    }
}
