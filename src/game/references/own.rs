//! What a node shows of its own streams, with no look at the rest of the game.

use super::any_base::Distances;
use super::chains;
use super::columns::{ColumnSearch, Row};
use super::finds::{EFFORT, Searched};
use super::haystack::Haystack;
use super::links::Links;
use super::lone::{self, Sighted};
use super::needles::{Needles, Purpose};
use crate::game::model::{Holds, Tree};

/// A length may stand this far in front of its stream.
const LONGEST_HEADER: usize = 16;

/// Adds the tables in the node itself. `earlier` counts the searches of this job so far: each gets less effort than
/// the one before it, so that all stay quick.
pub(crate) fn look_inside(links: &mut Links, tree: &Tree, bytes: &[u8], earlier: usize) {
    if links.is_sealed || links.is_whole {
        return;
    }
    add_lengths_in_front(links, bytes);
    let haystack = Haystack::new(bytes, &links.sites);
    let needles = Needles::new(links.table_needles(0));
    let (sightings, _) = needles.look(&haystack);
    let sighted: Vec<_> =
        sightings.iter().map(|sighting| (&needles.all[sighting.needle], sighting.at)).collect();
    let searched = Searched { tree, node: links.node, haystack: &haystack };
    for find in searched.finds(links, &Distances::of(&links.sites), &sighted, EFFORT / (earlier + 1)) {
        links.take(find);
    }
    if !links.is_cartridge() && !matches!(tree[links.node].growth(), crate::media::Growth::Appending(_)) {
        for field in chains::own_lengths(bytes, &links.sites) {
            let field = field.in_node(links.node);
            if !field.places().all(|place| links.claimed.contains(&place)) {
                links.add(0, field);
            }
        }
    }
}

fn add_lengths_in_front(links: &mut Links, bytes: &[u8]) {
    let rows: Vec<_> =
        links.sites.iter().enumerate().map(|(site, own)| Row { at: own.position, site }).collect();
    let gap = (0..rows.len()).map(|site| links.gap_before(site)).min().unwrap_or(0);
    let search = ColumnSearch {
        bytes,
        rows: &rows,
        sites: &links.sites,
        encodings: links.machine.numbers,
        address: None,
        reach: -(gap.min(LONGEST_HEADER) as isize)..-1,
        stride: 0,
    };
    for column in search.exact() {
        links.header_bytes = links.header_bytes.max(column.distance.unsigned_abs());
        (0..rows.len()).for_each(|site| links.add(site, column.field(&rows, site).in_node(links.node)));
    }
}

/// Adds the lone addresses in the node itself, for a manifest to suggest.
pub(crate) fn suggest(links: &mut Links, tree: &Tree, bytes: &[u8]) {
    if links.is_sealed || links.is_whole {
        return;
    }
    let mut addresses = links.lone_needles(0);
    addresses.retain(|needle| needle.way.holds == Holds::Address && needle.purpose == Purpose::Lone);
    let needles = Needles::new(addresses);
    let haystack = Haystack::new(bytes, &links.sites);
    let (sightings, crowd) = needles.look(&haystack);
    let all = std::slice::from_mut(links);
    let sighted = Sighted::new(
        all[0].node,
        Vec::new(),
        lone::marked(&haystack, &needles, &sightings, all, all[0].node),
        crowd,
    );
    lone::add_doubts(tree, &[sighted], &needles, Default::default(), all);
}
