//! What a node shows of its own streams, with no look at the rest of the game.

use super::any_base::Distances;
use super::chains;
use super::columns::{ColumnSearch, Row};
use super::finds::{EFFORT, Searched};
use super::haystack::Haystack;
use super::links::Links;
use super::needles::{Needles, Purpose};
use super::operands::Targets;
use super::search::{Apart, add_apart};
use crate::game::model::{Holds, Reference, Tree};

/// A length may stand this far in front of its stream.
const LONGEST_HEADER: usize = 16;

/// Adds the tables in the node itself. `earlier` counts the searches of this job so far: each gets less effort than
/// the one before it, so that all stay quick.
pub(crate) fn look_inside(links: &mut Links, tree: &Tree, bytes: &[u8], earlier: usize) {
    if links.is_sealed || links.is_whole {
        return;
    }
    let has_chunks = !links.is_cartridge() && links.add_chunks(bytes);
    if !has_chunks {
        add_lengths_in_front(links, bytes);
    }
    let haystack = Haystack::new(bytes, &links.sites);
    let needles = Needles::new(links.table_needles(0));
    let (sightings, _) = needles.look(&haystack);
    let sighted: Vec<_> =
        sightings.iter().map(|sighting| (&needles.all[sighting.needle], sighting.at)).collect();
    let searched = Searched { tree, node: links.node, haystack: &haystack };
    for find in searched.finds(links, &Distances::of(&links.sites), &sighted, EFFORT / (earlier + 1)) {
        links.take(find);
    }
    if links.has_fixed_addresses() {
        return;
    }
    if has_chunks {
        links.count_from_chunks();
    }
    let has_addresses = (1..links.sites.len()).any(|site| links.has(site, Holds::Address));
    if !has_addresses && !has_chunks {
        links.chain_by_lengths_in_front(bytes);
        if links.counted_gaps.is_empty() {
            links.chain_by_lengths_in_head(bytes);
        }
    }
    let end = links.sites[links.sites.len() - 1].end();
    let directory = links
        .fields()
        .filter(|field| !field.is_doubt)
        .map(|field| field.place.at)
        .filter(|&at| at >= end)
        .min();
    for field in chains::stated_lengths(bytes, &links.sites, directory) {
        let field = field.in_node(links.node);
        // What a table's row may point with is more likely that.
        let is_in_row =
            field.is_doubt && links.pointers.iter().any(|pointer| pointer.field.place == field.place);
        if !is_in_row && !field.places().all(|place| links.claimed.contains(&place)) {
            links.add(0, Reference { is_doubt: field.is_doubt || links.is_claimed(&field), ..field });
        }
    }
}

fn add_lengths_in_front(links: &mut Links, bytes: &[u8]) {
    let rows: Vec<_> =
        links.sites.iter().enumerate().map(|(site, stream)| Row { at: stream.position, site }).collect();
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

/// Adds the addresses that stand apart in the node itself, for a report and a manifest.
pub(crate) fn suggest(links: &mut Links, tree: &Tree, bytes: &[u8]) {
    if links.is_sealed || links.is_whole {
        return;
    }
    let mut addresses = links.lone_needles(0);
    addresses.retain(|needle| needle.way.holds == Holds::Address && needle.purpose == Purpose::Lone);
    let needles = Needles::new(addresses);
    let node = links.node;
    let haystack = Haystack::new(bytes, &links.sites);
    let all = std::slice::from_mut(links);
    let apart = Apart::of(node, &haystack, Vec::new(), &needles, &Targets::new(all, haystack.len()));
    add_apart(tree, vec![apart], &needles, Default::default(), all);
}
