//! Makes payloads from the pictures, sounds and texts that a user edited.

use super::forms::Names;
use super::path_of;
use crate::assets::{Files, Form, Kind, Source, colours_in};
use crate::game::model::{Edits, Error, Node, NodeId, sha256};
use crate::game::read::walk::Walk;
use crate::game::stored::schema::Conversions;
use std::collections::BTreeMap;

/// The files of each asset that differ from those that were written.
pub(crate) type Edited = BTreeMap<NodeId, Files>;

/// The edits that `edited` makes beside those of `walk`, and the failures. Each of those has the file as its place.
pub(crate) fn import(
    walk: Walk,
    conversions: &Conversions,
    edited: &Edited,
    code_page: Option<&String>,
    takes_nearest: bool,
) -> Result<(Edits, Vec<Error>), Error> {
    if edited.is_empty() {
        return Ok(Default::default());
    }
    let (tree, names, plain) = (walk.tree, Names::of(walk.tree), Default::default());
    let conversion = |id: NodeId| conversions.get(tree[id].asset_path()).unwrap_or(&plain);
    let palette = |id: NodeId| names.find(id, conversion(id).form.palette.as_ref()?);
    let index = |id: NodeId| names.find(id, conversion(id).form.index.as_ref()?);
    let mut now = walk.fetch(edited.keys().flat_map(|&id| [Some(id), palette(id), index(id)]).flatten())?;
    let shipped = Walk { edits: &Edits::new(), ..walk }.fetch(edited.keys().filter_map(|&id| palette(id)))?;
    let (before, mut edits, mut failures) = (now.clone(), Edits::new(), Vec::new());

    // A picture may already use the new colours of its palette.
    let mut order: Vec<_> = edited.iter().collect();
    order.sort_by_key(|(id, _)| conversion(**id).form.kind != Some(Kind::Palette));
    for (&id, files) in order {
        let first = path_of(&tree[id], files.keys().next().map_or("", String::as_str));
        let (own, Some(bytes)) = (conversion(id), now.get(&id)) else {
            failures.push(Error::at(first)(Error::refused(
                "an edit of the payload around it has taken its stream away",
            )));
            continue;
        };
        let form = Form { code_page: own.form.code_page.as_ref().or(code_page).cloned(), ..own.form.clone() };
        let states = palette(id).into_iter().flat_map(|it| {
            [&now, &before, &shipped].map(|state| Some(colours_in(&conversion(it).form, state.get(&it)?)))
        });
        let palettes: Vec<_> = states.flatten().collect();
        let table = index(id).and_then(|it| now.get(&it)).map_or(&[][..], Vec::as_slice);
        let both = |other: NodeId| {
            Error::at(&first)(Error::refused(format!(
                "{} was edited too: put one of the two back as it was",
                tree[other].asset_path()
            )))
        };
        match (Source { form: &form, bytes, palettes: &palettes, index: table }).import(files, takes_nearest)
        {
            _ if sha256(bytes) != own.of.unwrap_or(tree[id].hash) => failures.push(both(id)),
            Ok((bytes, table)) => {
                for (id, bytes) in [(id, bytes)].into_iter().chain(index(id).zip(table)) {
                    now.insert(id, bytes.clone());
                    edits.insert(id, bytes);
                }
            }
            Err((suffix, why)) => failures.push(Error::at(path_of(&tree[id], &suffix))(why)),
        }
    }
    Ok((edits, failures))
}

/// What an editor has saved over an asset whose original was no such thing.
pub(crate) fn not_raw(node: &Node, bytes: &[u8]) -> Option<&'static str> {
    let was = |kind: &str| {
        node.looks_like.as_deref() == Some(kind)
            || node.short_name().to_lowercase().ends_with(&format!(".{kind}"))
    };
    match bytes {
        [0x89, b'P', b'N', b'G', ..] if !was("png") => Some("a PNG"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if !was("gif") => Some("a GIF"),
        [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] if !was("bmp") => Some("a BMP"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] if !was("wav") => Some("a WAV file"),
        _ if !bytes.is_ascii()
            && std::str::from_utf8(bytes).is_ok()
            && (was("text") || bytes.starts_with("\u{feff}".as_bytes())) =>
        {
            Some("UTF-8 text")
        }
        _ => None,
    }
}
