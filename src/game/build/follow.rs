//! Has each reference follow its stream, and refuses a change that would leave a doubtful one stale.

use super::place::Arrangement;
use super::placement::Poke;
use crate::game::model::{Certainty, Error, Holds, Note, Reference, Report, Site, Tree};
use crate::game::read::walk::Run;
use crate::game::references::Links;
use crate::game::stored::decisions::quoted;
use crate::media::sky;

/// The most places that a message lists.
const LISTED: usize = 12;

/// The fields to rewrite. Those in front of streams go into the placement, as they move with them.
pub(super) fn pokes(
    tree: &Tree,
    run: &Run,
    links: &Links,
    all: &mut Arrangement,
    report: &mut Report,
) -> Result<Vec<Poke>, Error> {
    let name = |site: usize| tree.name(links.streams[site]);
    let lengths = [run.bytes.len(), all.placement.len].map(Site::point);
    let of_streams = links
        .references
        .iter()
        .enumerate()
        .flat_map(|(site, references)| references.iter().map(move |it| (site, it)));
    let of_streams = of_streams.filter(|(_, it)| it.holds != Holds::Sector).map(|(site, it)| {
        (site, it, if it.holds == Holds::FileLength { lengths } else { [links.sites[site], all.sites[site]] })
    });
    let of_others = links.pointers.iter().filter_map(|(position, it)| {
        let site = links.sites.partition_point(|site| site.position <= *position).checked_sub(1)?;
        let (from, to, _) =
            all.trails[site..].as_flattened().iter().skip(1).take(2).find(|(from, _, is_gone)| {
                (from.contains(position) || *position == from.end && from.end == links.len)
                    && (*is_gone || !it.is_doubt)
            })?;
        Some((site, it, [*position, to + position - from.start].map(Site::point)))
    });
    let (mut pokes, mut headers, mut stale) = (Vec::new(), Vec::new(), Vec::new());
    for (site, reference, [old, new]) in of_streams.chain(of_others).filter(|(.., [old, new])| old != new) {
        let (own, shift) =
            (links.sites[site].position, all.sites[site].position.wrapping_sub(links.sites[site].position));
        let inner = run
            .inner(reference.place.at)
            .filter(|at| reference.place.node == run.node && (links.start(site)..own).contains(at));
        let fields = match (reference.holds, inner) {
            (Holds::SkyHeader, Some(at)) => {
                let mut header = run.bytes[at..own].to_vec();
                let is_held = sky::rewrite(
                    &mut header,
                    [old.stream_len, new.stream_len],
                    [old.payload_len, new.payload_len],
                );
                Some(run.bytes[at..own].to_vec()).zip(is_held.map(|()| header))
            }
            _ if reference.value(&old) == reference.value(&new) => continue,
            _ if reference.is_doubt => {
                stale.push((name(site), *reference, old.stream_len == 0));
                continue;
            }
            _ => reference.bytes(&old).zip(reference.bytes(&new)),
        };
        let too_narrow = || {
            Error::refused(format!(
                "its reference at {:#x} is too narrow for the new number",
                reference.place.at
            ))
        };
        let (old, new) = fields.ok_or_else(too_narrow).map_err(Error::at(name(site)))?;
        let poke =
            Poke { owner: name(site), place: reference.place, old, new, certainty: reference.certainty };
        match inner {
            _ if poke.old == poke.new => {}
            Some(at) => headers.push((at.wrapping_add(shift), poke)),
            None => pokes.push(poke),
        }
    }
    all.placement.headers = headers;
    refuse_stale(tree, &stale)?;
    let is_guess = |it: &Reference| it.is(Holds::Chain) && it.certainty == Certainty::Guessed;
    let mut guessed = (0..links.sites.len()).filter(|&site| {
        all.sites[site].position != links.sites[site].position && links.references[site].iter().any(is_guess)
    });
    if let Some(first) = guessed.next() {
        report.note(name(first), Note::ChainGuessed { streams: 1 + guessed.count() });
    }
    Ok(pokes)
}

/// Fails if there are any: the asset, the doubt, and whether that points behind the asset.
pub(super) fn refuse_stale(tree: &Tree, stale: &[(String, Reference, bool)]) -> Result<(), Error> {
    let words = |(asset, reference, is_behind): &(String, Reference, bool)| {
        let what = match reference.holds {
            Holds::Address if *is_behind => "the address of what lies behind",
            Holds::Address => "the address of",
            Holds::FileLength => "the length of the file with",
            Holds::Sector => "the sector of",
            Holds::End | Holds::EndMarker => "the end of",
            _ => "the length of",
        };
        format!("{what} {asset} at {:#x} in {}", reference.place.at, tree.name(reference.place.node))
    };
    let table = |(_, Reference { place, .. }, _): &(_, Reference, _)| {
        let within =
            (tree.image() != Some(place.node)).then(|| format!("in = {}\n", quoted(&tree.name(place.node))));
        format!("[[reject]]\n{}at = {:#x}\n", within.unwrap_or_default(), place.at)
    };
    let more = (stale.len() > LISTED).then(|| format!("and {} more", stale.len() - LISTED));
    match stale {
        [] => Ok(()),
        _ => Err(Error::Leftover {
            places: stale.iter().take(LISTED).map(words).chain(more).collect(),
            tables: stale.iter().map(table).collect(),
        }),
    }
}
