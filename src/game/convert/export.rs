//! Writes the assets of a game into the `assets` of an extract folder.

use super::naming::holders;
use super::shelf::{Alphabets, ByPath, Forms, Payloads, Shelf, whole_of};
use crate::assets::Kind;
use crate::game::containers::open_cut;
use crate::game::model::{
    CONVERTED, Cure, DECISIONS, Destination, EDITABLE, Error, NodeId, Note, Report, lock, sha256,
};
use crate::game::stored::rules::PARTS;
use crate::game::stored::schema::{Conversion, Conversions};
use crate::game::walk::Walk;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Mutex;

/// Where an extract folder has one of an asset's files.
pub(crate) fn path_of(asset: &str, suffix: &str) -> String {
    format!("{CONVERTED}{}{suffix}", asset.strip_prefix(EDITABLE).unwrap_or(asset))
}

/// What a [`Shelf`] needs for some assets.
pub(crate) struct Fetched {
    pub now: ByPath,
    pub shipped: ByPath,
}

/// Fetches what is or holds each of `paths`.
pub(crate) fn fetch_for(
    walk: Walk,
    forms: &Forms,
    paths: impl Iterator<Item = String>,
) -> Result<Fetched, Error> {
    let wanted: BTreeSet<_> = paths.map(|path| whole_of(forms, &path).to_owned()).collect();
    let paths: HashMap<_, _> = holders(walk.tree).filter(|(_, path)| wanted.contains(path)).collect();
    let fetch = |walk: Walk, ids: Vec<NodeId>| {
        Ok::<_, Error>(walk.fetch(ids)?.into_iter().map(|(id, bytes)| (paths[&id].clone(), bytes)).collect())
    };
    Ok(Fetched {
        now: fetch(walk, paths.keys().copied().collect())?,
        shipped: fetch(
            walk.unedited(),
            paths.keys().copied().filter(|id| walk.edits.contains_key(id)).collect(),
        )?,
    })
}

struct Exporter<'a> {
    shelf: Shelf<'a>,
    to: &'a dyn Destination,
    is_wanted: &'a (dyn Fn(&str) -> bool + Sync),
    done: Mutex<BTreeMap<String, Outcome>>,
}

struct Outcome {
    conversion: Option<Conversion>,
    failure: Option<Error>,
}

impl Exporter<'_> {
    /// Writes the files of an asset, and then those of its parts.
    fn export(&self, path: &str, bytes: &[u8], is_as_shipped: bool) -> Result<(), Error> {
        let Some(form) = self.shelf.forms.get(path) else { return Ok(()) };
        let mut has_parts = false;
        if let Some(Ok(list)) = form.cut().map(|cut| open_cut(&cut, bytes)) {
            has_parts = true;
            for part in &list.parts {
                self.export(&format!("{path}{PARTS}{}", part.name), &bytes[part.place.clone()], false)?;
            }
        }
        if !(self.is_wanted)(path) {
            return Ok(());
        }
        let mut conversion = Conversion {
            form: form.clone(),
            of: (!is_as_shipped).then(|| sha256(bytes)),
            files: BTreeMap::new(),
        };
        let exported = self.shelf.export(path, bytes);
        for (suffix, file) in exported.iter().flatten() {
            conversion.files.insert(suffix.clone(), sha256(file));
            self.to.write(path_of(path, suffix).as_ref(), file.into(), false)?;
        }
        // Its parts need its form, even if it gets no file of its own.
        let conversion = (exported.is_ok() || has_parts).then_some(conversion);
        lock(&self.done).insert(path.into(), Outcome { conversion, failure: exported.err() });
        Ok(())
    }
}

/// Converts the assets for which `is_wanted` holds.
pub(crate) fn export(
    walk: Walk,
    forms: &Forms,
    letters: &Alphabets,
    is_wanted: impl Fn(&str) -> bool + Sync,
    to: &dyn Destination,
    report: &mut Report,
) -> Result<Conversions, Error> {
    let wanted = || forms.iter().filter(|(path, _)| is_wanted(path));
    let wholes: BTreeSet<_> = wanted().map(|(path, _)| whole_of(forms, path)).collect();
    let paths: HashMap<_, _> =
        holders(walk.tree).filter(|(_, path)| wholes.contains(path.as_str())).collect();
    let helpers = wanted().flat_map(|(path, form)| {
        let own = (form.kind == Some(Kind::Strings)).then(|| path.clone());
        own.into_iter().chain(form.palette_name().map(String::from)).chain(form.index.clone())
    });
    let fetched = fetch_for(walk, forms, helpers)?;
    let now: &dyn Payloads = &fetched.now;
    let shelf = Shelf { forms, letters, new_letters: letters, now, shipped: &fetched.shipped };
    let exporter = Exporter { shelf, to, is_wanted: &is_wanted, done: Mutex::default() };
    walk.each(paths.keys().copied(), |seen| {
        exporter.export(&paths[&seen.id], seen.bytes, !walk.edits.contains_key(&seen.id))
    })?;

    let mut conversions = Conversions::new();
    let mut texts = 0;
    for (path, outcome) in std::mem::take(&mut *lock(&exporter.done)) {
        match outcome.failure {
            Some(error) if error.cures().contains(&Cure::CodePage) => texts += 1,
            Some(error) => report.note(&path, Note::NotConverted(error.to_string())),
            None => {}
        }
        conversions.extend(outcome.conversion.map(|conversion| (path, conversion)));
    }
    if texts > 0 {
        report.note(DECISIONS, Note::NoCodePage { texts });
    }
    report.converted = conversions.values().filter(|conversion| !conversion.files.is_empty()).count();
    Ok(conversions)
}
