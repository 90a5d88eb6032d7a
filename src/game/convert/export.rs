//! Writes the assets of a game into the `assets` of an extract folder.

use super::catalogue::Catalogue;
use super::shelf::Shelf;
use crate::assets::{Files, Tie};
use crate::game::model::{
    CONVERTED, Cure, DECISIONS, Destination, EDITABLE, Error, NodeId, Note, Report, sha256,
};
use crate::game::stored::schema::{Conversion, Conversions};
use crate::game::walk::{Seen, Walk};
use std::collections::BTreeMap;

/// Where an extract folder has one of an asset's files.
pub(crate) fn path_of(asset: &str, suffix: &str) -> String {
    format!("{CONVERTED}{}{suffix}", asset.strip_prefix(EDITABLE).unwrap_or(asset))
}

/// Writes the files of some assets, and says how each was converted. One that cannot be converted gets
/// no file. `edited` has the files that those replace.
pub(crate) fn export(
    walk: Walk,
    catalogue: &Catalogue,
    assets: &[NodeId],
    edited: &BTreeMap<String, Files>,
    to: &dyn Destination,
    report: &mut Report,
) -> Result<Conversions, Error> {
    // A game is too large to hold at once, so the shelf has only what others read and what was edited.
    let is_edited = |id: &NodeId| walk.edits.contains_key(&catalogue.whole(*id));
    let read =
        assets.iter().flat_map(|&id| catalogue.needs(id)).filter(|(_, need)| need.tie != Tie::Follower);
    let shelf = Shelf::fetch(
        catalogue,
        walk,
        read.map(|(id, _)| id).chain(assets.iter().copied().filter(is_edited)),
    )?;

    let write = |Seen { id, bytes, .. }: Seen| {
        let asset = shelf.material_with(id, bytes);
        let exported = asset.export();
        let mut files = BTreeMap::new();
        for (suffix, file) in exported.iter().flatten() {
            let (path, hash) = (path_of(asset.path, suffix), sha256(file));
            files.insert(suffix.clone(), hash);
            // A file with more in it counts as edited, so the next conversion keeps that too.
            let earlier = edited.get(asset.path).and_then(|files| files.get(suffix));
            match earlier.and_then(|earlier| asset.form.converter().ok()?.merged(file, earlier)) {
                Some(merged) => to.write(path.as_ref(), merged.into(), false)?,
                None => to.write_hashed(path.as_ref(), file, &hash.0)?,
            }
        }
        // The manifest has the hash of any other asset already.
        let of = (is_edited(&id) || walk.tree[id].is_part() || walk.tree[id].asset.is_none())
            .then(|| sha256(bytes));
        Ok((Conversion { form: asset.form.clone(), of, files, ..Conversion::default() }, exported.err()))
    };
    let mut conversions = Conversions::new();
    let mut texts = 0;
    for (id, (conversion, failure)) in walk.map(assets.iter().copied(), write)? {
        let path = catalogue.path(id);
        conversions.insert(path.into(), conversion);
        match failure.map(Error::from) {
            Some(error) if error.cures().contains(&Cure::CodePage) => texts += 1,
            Some(error) => report.note(path, Note::NotConverted(error.to_string())),
            None => {}
        }
    }
    if texts > 0 {
        report.note(DECISIONS, Note::NoCodePage { texts });
    }
    Ok(conversions)
}
