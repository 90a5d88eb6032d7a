//! Takes the files that a user drops on the page: finds the asset of each by its name, and says what it would change.

use super::edits::not_raw;
use super::json;
use crate::UnpackOptions;
use crate::assets::{Files, Form, Kind, Leniency};
use crate::game::convert::{Draft, Forms, Shelf};
use crate::game::model::names::is_clutter;
use crate::game::model::{EDITABLE, Error, IMAGE_LIMIT, Source, unzip};
use crate::game::read::kinds::looks_like;
use crate::game::stream::reader::Reader;
use serde::Serialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// The extension of the file that each kind is edited as, and what people call that.
const EDITED_AS: [(Kind, &str, &str); 6] = [
    (Kind::Picture, ".png", "a PNG"),
    (Kind::Sprites, ".png", "a PNG with a sprite's number, such as 0001.png"),
    (Kind::Palette, ".gpl", "a GIMP palette"),
    (Kind::Sound, ".wav", "a WAV file"),
    (Kind::Text, ".txt", "a text file"),
    (Kind::Strings, ".po", "a .po file"),
];

/// What is meant as an edit, though no asset takes it.
const MISTAKEN: [&str; 6] = [".bmp", ".gif", ".jpg", ".jpeg", ".webp", ".mp3"];

/// What some files would do to one asset.
#[derive(Default, Serialize)]
pub struct Proposal {
    asset: String,
    files: Vec<String>,
    /// The file has no asset's name.
    is_guess: bool,
    /// The whole assets that would change: this one or what holds it, and any that follows it.
    changes: Vec<String>,
    remarks: Vec<String>,
    failure: Value,
    #[serde(skip)]
    contents: Files,
}

#[derive(Default, Serialize)]
pub struct Review {
    offers: Vec<Proposal>,
    /// The names of the files that are no asset's.
    others: Vec<String>,
    #[serde(skip)]
    pub draft: Draft,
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
    [Some(name.len()), name.rfind('/').filter(is_sprite), name.rfind('.')]
        .into_iter()
        .flatten()
        .map(|at| name.split_at(at))
}

/// Whether a file with this suffix could be meant as an edit of an asset of this form.
fn may_edit(form: &Form, suffix: &str) -> bool {
    let is_known = EDITED_AS
        .iter()
        .map(|(_, extension, _)| extension)
        .chain(&MISTAKEN)
        .any(|extension| suffix.ends_with(extension));
    (is_known || form.suffix().as_deref() == Some(suffix))
        && (form.kind == Some(Kind::Sprites) || !suffix.starts_with('/'))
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
        let suffix = readings(&name)
            .map(|(_, suffix)| suffix)
            .find(|suffix| may_edit(form, suffix))
            .unwrap_or_default();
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

/// `shelf` has a form for every asset.
pub fn review(
    shelf: &Shelf,
    given: &dyn Source,
    selected: Option<&str>,
    leniency: Leniency,
) -> Result<Review, Error> {
    let owners = Owners::of(shelf.forms);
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
        // A picture may already use the new colours of its palette.
        let order = (shelf.forms[&asset].kind != Some(Kind::Palette), asset.clone());
        let proposal = proposals.entry(order).or_insert(Proposal { asset, is_guess, ..Proposal::default() });
        proposal.files.push(name);
        proposal.contents.insert(suffix, bytes);
    }
    for mut proposal in proposals.into_values() {
        let mut draft = Draft { payloads: review.draft.payloads.clone(), ..Draft::default() };
        match take(shelf, &proposal.asset, std::mem::take(&mut proposal.contents), leniency, &mut draft) {
            Ok(()) => {
                draft.payloads.retain(|path, bytes| {
                    shelf.drafted(path, &review.draft).is_ok_and(|before| before != *bytes)
                });
                proposal.changes = draft.payloads.keys().cloned().collect();
                proposal.remarks =
                    draft.report.notices.iter().map(|notice| notice.note.to_string()).collect();
                review.draft.payloads.extend(draft.payloads);
            }
            Err(error) => proposal.failure = json::failure_in_one(&error),
        }
        review.offers.push(proposal);
    }
    Ok(review)
}

/// Drafts the edit that an asset's files make. One with no suffix is the payload itself, or a stream of it.
fn take(
    shelf: &Shelf,
    path: &str,
    mut files: Files,
    leniency: Leniency,
    draft: &mut Draft,
) -> Result<(), Error> {
    let form = &shelf.forms[path];
    let wanted = EDITED_AS.iter().find(|(kind, ..)| Some(*kind) == form.kind);
    let refusal = |what: &str| {
        let wanted = wanted.map_or("only its own kind of bytes", |(.., words)| words);
        Error::refused(format!("it is {what}, and this asset takes {wanted}"))
    };
    let old = shelf.bytes(path)?;
    // An index that came back untouched must not undo what its bank has changed.
    let raw = files.remove("").filter(|bytes| **bytes != *old);
    let is_right = |suffix: &String| {
        form.suffix().is_some_and(|own| suffix.ends_with(&own))
            && suffix.starts_with('/') == (form.kind == Some(Kind::Sprites))
    };
    if let Some(suffix) = files.keys().find(|suffix| !is_right(suffix)) {
        return Err(refusal(&format!("a {suffix} file")));
    }
    shelf.import(path, &files, leniency, draft).map_err(|fault| *fault.error)?;
    let Some(raw) = raw else { return Ok(()) };
    if raw.is_empty() {
        return Err(Error::refused("the file is empty"));
    } else if let Some(kind) = not_raw(looks_like(&old), "", &raw) {
        return Err(refusal(kind));
    } else if shelf.drafted(path, draft)? != *old {
        return Err(Error::refused("both it and its payload were edited: give only one"));
    }
    let opened =
        if old.starts_with(b"RNC") { None } else { Reader::new(&UnpackOptions::new()).open(&raw).ok() };
    shelf.put(path, opened.map_or(raw, |opened| opened.payload), draft)
}
