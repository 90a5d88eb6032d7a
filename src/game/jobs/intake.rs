//! Takes the files that a user drops on the page: finds the asset of each by its name, and says what it would change.

use super::desk::{Desk, Payloads};
use super::edits::not_raw;
use super::replies::Failure;
use crate::UnpackOptions;
use crate::assets::{Files, Form, Leniency, Material, kinds::KINDS};
use crate::game::convert::{Drafted, Forms};
use crate::game::model::names::is_clutter;
use crate::game::model::{EDITABLE, Error, IMAGE_LIMIT, Source, unzip};
use crate::game::read::kinds::looks_like;
use crate::game::stream::reader::Reader;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

/// What is meant as an edit, though no asset takes it.
const MISTAKEN: [&str; 12] =
    [".bmp", ".gif", ".jpg", ".jpeg", ".webp", ".mp3", ".flac", ".ogg", ".m4a", ".aiff", ".xlsx", ".ods"];

/// What some files would do to one asset.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Proposal {
    asset: String,
    files: Vec<String>,
    /// The file has no asset's name.
    is_guess: bool,
    would_change: bool,
    /// The other assets that would change with it.
    brought: Vec<String>,
    remarks: Vec<String>,
    failure: Option<Failure>,
    #[serde(skip)]
    contents: Files,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Review {
    offers: Vec<Proposal>,
    /// The names of the files that are no asset's.
    others: Vec<String>,
    #[serde(skip)]
    pub payloads: Payloads,
}

/// A name in lower case, without the " (1)" that a browser gives a second download.
fn plain(name: &str) -> String {
    match name.rsplit_once('(').and_then(|(stem, rest)| Some((stem, rest.split_once(')')?))) {
        Some((stem, (number, ending))) if number.parse::<u16>().is_ok() => {
            [stem.trim_end(), ending].concat().to_lowercase()
        }
        _ => name.to_lowercase(),
    }
}

/// A path, and each shorter one that it ends with.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
}

/// Each way to read a file's name as an asset's name and what follows that.
fn readings(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_sprite = |&slash: &usize| {
        name[slash + 1..].strip_suffix(".png").is_some_and(|number| number.parse::<u16>().is_ok())
    };
    let file = name.rfind('/').map_or(0, |slash| slash + 1);
    let dots = name.rmatch_indices('.').map(|(dot, _)| dot).take_while(move |&dot| dot > file);
    [name.len()].into_iter().chain(name.rfind('/').filter(is_sprite)).chain(dots).map(|at| name.split_at(at))
}

/// Whether a file with this suffix could be meant as an edit of an asset of this form.
fn may_edit(form: &Form, suffix: &str) -> bool {
    let usual = KINDS.iter().filter_map(|kind| kind.form().suffix()).chain(MISTAKEN.map(String::from));
    let is_known = usual.chain(form.suffix()).any(|extension| suffix.ends_with(&extension));
    let may_lie_there = form.has_folder() || !suffix.starts_with('/');
    is_known && may_lie_there
}

/// Finds assets by the ends of their paths.
struct Owners<'a> {
    forms: &'a Forms,
    by_ending: HashMap<String, Vec<&'a String>>,
}

impl<'a> Owners<'a> {
    fn of(forms: &'a Forms) -> Self {
        let mut by_ending = HashMap::<_, Vec<_>>::new();
        for path in forms.keys() {
            endings(&path.to_lowercase())
                .for_each(|ending| by_ending.entry(ending.to_owned()).or_default().push(path));
        }
        Self { forms, by_ending }
    }

    /// The asset that a file's name stands for, and what follows the asset's name in it.
    fn find(&self, name: &str) -> Option<(String, String)> {
        let owner = |(name, suffix): (&str, &str)| {
            let alike = endings(name).find_map(|ending| {
                self.by_ending.get(&format!("{EDITABLE}/{ending}")).or(self.by_ending.get(ending))
            })?;
            let &[only] = &alike[..] else { return None };
            (suffix.is_empty() || may_edit(&self.forms[only], suffix))
                .then(|| (only.clone(), suffix.to_owned()))
        };
        [name.to_lowercase(), plain(name)].iter().find_map(|name| readings(name).find_map(owner))
    }

    /// The same for a file that may be meant for the `selected` asset. Only sprites may come as several.
    fn guess(&self, name: &str, selected: &str, is_alone: bool) -> Option<(String, String)> {
        let form = self.forms.get(selected)?;
        let name = format!("/{}", plain(name));
        let suffixes = || readings(&name).map(|(_, suffix)| suffix);
        let is_its_own = |suffix: &&str| {
            !form.has_folder() && form.suffixes().iter().any(|own| own.eq_ignore_ascii_case(suffix))
        };
        let own = suffixes().filter(is_its_own).last();
        let suffix = own.or_else(|| suffixes().find(|suffix| may_edit(form, suffix))).unwrap_or_default();
        (is_alone || suffix.starts_with('/')).then(|| (selected.into(), suffix.into()))
    }
}

/// A zip that is no asset stands for its files.
fn dropped_files(given: &dyn Source, owners: &Owners) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let mut files = Vec::new();
    for entry in given.entries()? {
        let name = entry.path.to_string_lossy().into_owned();
        let bytes = given.read(&entry.path, IMAGE_LIMIT)?;
        match (bytes.starts_with(b"PK") && owners.find(&name).is_none()).then(|| unzip(&bytes)) {
            Some(Ok(members)) => files.extend(
                members.into_iter().map(|(path, bytes)| (path.to_string_lossy().into_owned(), bytes)),
            ),
            _ => files.push((name, bytes)),
        }
    }
    files.retain(|(name, _)| !is_clutter(name.as_ref()));
    Ok(files)
}

/// `forms` are those that `desk` was made with.
pub fn review(
    desk: &mut Desk,
    forms: &Forms,
    given: &dyn Source,
    selected: Option<&str>,
    leniency: Leniency,
) -> Result<Review, Error> {
    let owners = Owners::of(forms);
    let files = dropped_files(given, &owners)?;
    let is_alone = files.len() == 1;
    let mut review = Review::default();
    let mut proposals = BTreeMap::<_, Proposal>::new();
    for (name, bytes) in files {
        let found = owners.find(&name);
        let is_guess = found.is_none();
        let Some((asset, suffix)) = found.or_else(|| owners.guess(&name, selected?, is_alone)) else {
            review.others.push(name);
            continue;
        };
        let Some(id) = desk.catalogue.node(&asset) else { continue };
        let proposal = proposals.entry(id).or_insert(Proposal { asset, is_guess, ..Proposal::default() });
        proposal.files.push(name);
        proposal.contents.insert(suffix, bytes);
    }

    let mut draft = desk.draft();
    let mut edited = Vec::new();
    for (&id, proposal) in &mut proposals {
        match draft.shelf().material(id).and_then(|asset| new_payload(&asset, &mut proposal.contents)) {
            Ok(payload) => {
                payload.into_iter().for_each(|bytes| draft.take_bytes(id, &bytes));
                edited.push((id, &proposal.contents));
            }
            Err(error) => draft.refuse(id, "", error),
        }
    }
    draft.take_files(edited, leniency);
    let Drafted { payloads, refused, notes, brought } = draft.finish();
    for (id, others) in brought {
        proposals.entry(id).and_modify(|proposal| {
            proposal.would_change = true;
            proposal.brought = others.iter().map(|&other| desk.catalogue.path(other).into()).collect();
        });
    }
    for (id, note) in notes {
        proposals.entry(id).and_modify(|proposal| proposal.remarks.push(note.to_string()));
    }
    for refusal in refused {
        proposals
            .entry(refusal.asset)
            .and_modify(|proposal| proposal.failure = Failure::all_of(&refusal.error));
    }
    Ok(Review { offers: proposals.into_values().collect(), payloads: desk.by_path(payloads), ..review })
}

/// Takes the file with no suffix out of `files`: the payload itself, or a stream of it. It fails if any of them is
/// of a kind that the asset does not take.
pub(super) fn new_payload(asset: &Material, files: &mut Files) -> Result<Option<Vec<u8>>, Error> {
    let form = asset.form;
    let refusal = |what: &str| {
        Error::refused(format!("it is {what}, and this asset takes a {}", form.kind_in_use().file))
    };
    // An index that came back untouched must not undo what its bank has changed.
    let raw = files.remove("").filter(|bytes| bytes != asset.bytes);
    let suffixes = form.suffixes();
    let is_right = |suffix: &String| match form.has_folder() {
        true => suffix.starts_with('/') && suffixes.iter().any(|wanted| suffix.ends_with(wanted)),
        false => suffixes.iter().any(|wanted| suffix.eq_ignore_ascii_case(wanted)),
    };
    if let Some(suffix) = files.keys().find(|suffix| !is_right(suffix)) {
        return Err(refusal(&format!("a {suffix} file")));
    }
    let Some(raw) = raw else { return Ok(None) };
    if raw.is_empty() {
        return Err(Error::refused("the file is empty"));
    }
    if let Some(kind) = not_raw(looks_like(asset.bytes), "", &raw) {
        return Err(refusal(kind));
    }
    if !files.is_empty()
        && asset
            .export_alone()
            .is_ok_and(|unedited| files.iter().any(|(suffix, file)| unedited.get(suffix) != Some(file)))
    {
        return Err(Error::refused("both it and its payload were edited: give only one"));
    }
    files.clear();
    let opened = if asset.bytes.starts_with(b"RNC") {
        None
    } else {
        Reader::new(&UnpackOptions::new()).open(&raw).ok()
    };
    Ok(Some(opened.map_or(raw, |opened| opened.payload)))
}
