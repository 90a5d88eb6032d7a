//! Assets that a front end holds in memory: it shows them, searches them, hands them out and takes edits back.

use super::json;
use crate::UnpackOptions;
use crate::assets::{self, Files, Form, Kind, Needle, Rgb, colours_in};
use crate::game::convert::not_raw;
use crate::game::model::names::is_clutter;
use crate::game::model::{EDITABLE, Error, IMAGE_LIMIT, Memory, Node, Source, unzip};
use crate::game::read::kinds::looks_like;
use crate::game::stream::reader::Reader;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};

/// More hits in one asset tell nothing more.
const MOST_HITS: usize = 1000;

/// The extension of the file that each kind is edited as, and what people call that.
const EDITED_AS: [(Kind, &str, &str); 5] = [
    (Kind::Picture, ".png", "a PNG"),
    (Kind::Sprites, ".png", "a PNG with a sprite's number, such as 0001.png"),
    (Kind::Palette, ".gpl", "a GIMP palette"),
    (Kind::Sound, ".wav", "a WAV file"),
    (Kind::Text, ".txt", "a text file"),
];

/// A picture's size, its colours and its pixels as RGBA, or the colours of a palette, or a sound's or a text's file.
pub type View = ([usize; 2], Vec<Rgb>, Vec<u8>);

pub struct Shelf<'a> {
    /// How each is read, by its path in an extract folder.
    pub forms: &'a BTreeMap<String, Form>,
    pub payloads: &'a dyn Source,
    /// The unedited payloads of those that were edited.
    pub shipped: &'a dyn Source,
}

/// What some files would do to one asset.
#[derive(Default, Serialize)]
pub struct Offer {
    asset: String,
    files: Vec<String>,
    /// The file has no asset's name.
    is_guess: bool,
    /// The assets that would change: this one, and perhaps its index.
    changes: Vec<String>,
    failure: Value,
    #[serde(skip)]
    contents: Files,
}

fn short(path: &str) -> &str {
    path.strip_prefix(EDITABLE).map_or(path, |rest| rest.trim_start_matches('/'))
}

/// A name in lower case, without the " (1)" that a browser gives a second download.
fn plain(name: &str) -> String {
    let number = name
        .rfind('(')
        .zip(name.rfind(')'))
        .filter(|&(open, close)| name.get(open + 1..close).is_some_and(|it| it.parse::<u16>().is_ok()));
    number
        .map_or(name.into(), |(open, close)| [name[..open].trim_end(), &name[close + 1..]].concat())
        .to_lowercase()
}

/// A path, and each shorter one that it ends with.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
}

/// Each way to read a file's name as an asset's name and what follows that.
fn readings(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let sprite = name
        .rfind('/')
        .filter(|&slash| name[slash + 1..].strip_suffix(".png").is_some_and(|it| it.parse::<u16>().is_ok()));
    [Some(name.len()), sprite, name.rfind('.')].into_iter().flatten().map(|at| name.split_at(at))
}

impl Shelf<'_> {
    /// Reads an asset, with the payloads of `newer` in place of its own.
    fn with<T>(
        &self,
        path: &str,
        newer: &Memory,
        work: impl FnOnce(assets::Source) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let states = |path: &String| {
            [newer, self.payloads, self.shipped]
                .map(|it| it.read(path.as_ref(), IMAGE_LIMIT).ok())
                .into_iter()
                .flatten()
        };
        let (form, plain) =
            (self.forms.get(path).ok_or(Error::Missing { what: "the asset" })?, Form::default());
        let colours = |path| {
            states(path)
                .map(|bytes| colours_in(self.forms.get(path).unwrap_or(&plain), &bytes))
                .collect::<Vec<_>>()
        };
        let palettes = form.palette.as_ref().map(colours).unwrap_or_default();
        let index = form.index.iter().flat_map(states).next().unwrap_or_default();
        let bytes = newer
            .read(path.as_ref(), IMAGE_LIMIT)
            .or_else(|_| self.payloads.read(path.as_ref(), IMAGE_LIMIT))?;
        work(assets::Source { form, bytes: &bytes, palettes: &palettes, index: &index })
    }

    pub fn view(&self, path: &str, is_small: bool) -> Result<View, Error> {
        self.with(path, &Memory::new(), |source| {
            Ok(match source.form.kind {
                Some(Kind::Picture | Kind::Sprites) => {
                    source.sheet(is_small).map(|it| ([it.width, it.height], it.palette, it.rgba))?
                }
                Some(Kind::Palette) => match colours_in(source.form, source.bytes) {
                    colours if colours.is_empty() => return Err(Error::refused("it has no colours")),
                    colours => ([0; 2], colours, Vec::new()),
                },
                _ => ([0; 2], Vec::new(), source.export()?.into_values().next().unwrap_or_default()),
            })
        })
    }

    /// The files for editors, by their names. An asset that has none, or cannot be read, comes as its bytes.
    pub fn export(&self, paths: &[String]) -> Result<Files, Error> {
        let mut all = Files::new();
        for path in paths {
            let files = self.with(path, &Memory::new(), |source| {
                let files = source.export().ok().filter(|it| !it.is_empty());
                Ok(files.unwrap_or_else(|| Files::from([(String::new(), source.bytes.into())])))
            })?;
            all.extend(files.into_iter().map(|(suffix, bytes)| (format!("{}{suffix}", short(path)), bytes)));
        }
        Ok(all)
    }

    /// The hits in each asset that has any. It fails only if the text can be in none.
    pub fn search(&self, text: &str, is_hex: bool) -> Result<Value, Error> {
        let (mut needles, mut found) = (HashMap::new(), BTreeMap::new());
        for (path, Form { code_page, .. }) in self.forms {
            let needle = needles.entry(code_page).or_insert_with(|| {
                if is_hex { Needle::hex(text) } else { Needle::text(text, code_page.as_deref(), true) }
            });
            let (Ok(needle), bytes) = (needle, self.payloads.read(path.as_ref(), IMAGE_LIMIT)?) else {
                continue;
            };
            let hit = |at: &std::ops::Range<usize>| json!({ "start": at.start, "end": at.end, "text": needle.context(&bytes, at) });
            let hits: Vec<_> = needle.hits(&bytes).iter().take(MOST_HITS).map(hit).collect();
            found.extend((!hits.is_empty()).then_some((path, hits)));
        }
        needles.into_values().min_by_key(Result::is_err).transpose()?;
        Ok(json!(found))
    }

    /// The asset that each name stands for, and what follows the asset's name in it.
    fn finder(&self) -> impl Fn(&str) -> Option<(String, String)> {
        let mut by_ending = HashMap::<_, Vec<_>>::new();
        for path in self.forms.keys() {
            endings(&path.to_lowercase())
                .for_each(|ending| by_ending.entry(ending.to_owned()).or_default().push(path));
        }
        move |name| {
            let owner = |(name, suffix): (&str, &str)| {
                let alike = endings(name).find_map(|ending| {
                    by_ending.get(&format!("{EDITABLE}/{ending}")).or(by_ending.get(ending))
                })?;
                let is_known = suffix.is_empty()
                    || EDITED_AS.iter().any(|it| suffix.ends_with(it.1))
                    || [".bmp", ".gif"].contains(&suffix)
                    || self.forms[alike[0]].extension.as_deref() == suffix.strip_prefix('.');
                let is_bank = self.forms[alike[0]].kind == Some(Kind::Sprites);
                (alike.len() == 1 && is_known && (is_bank || !suffix.starts_with('/')))
                    .then(|| (alike[0].clone(), suffix.to_owned()))
            };
            [name.to_lowercase(), plain(name)].iter().find_map(|name| readings(name).find_map(owner))
        }
    }

    /// What the files of `given` would change, and the names of those that are no asset's. A zip stands for its
    /// files. One file on its own may be meant for the asset that is `selected`. The new payloads go into `edits`.
    pub fn review(
        &self,
        given: &dyn Source,
        selected: Option<&str>,
        takes_nearest: bool,
        edits: &Memory,
    ) -> Result<(Vec<Offer>, Vec<String>), Error> {
        let (find, mut files) = (self.finder(), Vec::new());
        for entry in given.entries()? {
            let (name, bytes) =
                (entry.path.to_string_lossy().into_owned(), given.read(&entry.path, IMAGE_LIMIT)?);
            match (find(&name).is_none() && bytes.starts_with(b"PK")).then(|| unzip(&bytes)) {
                Some(Ok(members)) => files.extend(
                    members.into_iter().map(|(path, bytes)| (path.to_string_lossy().into_owned(), bytes)),
                ),
                _ => files.push((name, bytes)),
            }
        }
        files.retain(|(name, _)| !is_clutter(name.as_ref()));
        let (selected, mut offers, mut others) =
            (selected.filter(|_| files.len() == 1), BTreeMap::<_, Offer>::new(), Vec::new());
        for (name, bytes) in files {
            let guess = || {
                let (asset, name) = (selected?, format!("/{}", plain(&name)));
                let is_bank = self.forms.get(asset)?.kind == Some(Kind::Sprites);
                let is_edit = |suffix: &&str| {
                    EDITED_AS.iter().any(|it| suffix.ends_with(it.1)) && (is_bank || !suffix.starts_with('/'))
                };
                Some((
                    asset.to_owned(),
                    readings(&name).map(|it| it.1).find(is_edit).unwrap_or_default().to_owned(),
                ))
            };
            let (is_guess, Some((asset, suffix))) = (find(&name).is_none(), find(&name).or_else(guess))
            else {
                others.push(name);
                continue;
            };
            // A picture may already use the new colours of its palette.
            let offer = offers
                .entry((self.forms[&asset].kind != Some(Kind::Palette), asset.clone()))
                .or_insert(Offer { asset, is_guess, ..Offer::default() });
            offer.files.push(name);
            offer.contents.insert(suffix, bytes);
        }
        for offer in offers.values_mut() {
            // An index that came back untouched must not undo what its bank has changed.
            let before = self.payloads.read(offer.asset.as_ref(), IMAGE_LIMIT)?;
            offer.contents.retain(|suffix, bytes| !suffix.is_empty() || *bytes != before);
            let new = self.with(&offer.asset, edits, |source| {
                let (bytes, index) = take(source, std::mem::take(&mut offer.contents), takes_nearest)?;
                let own = Some((offer.asset.clone(), bytes)).filter(|it| it.1 != source.bytes);
                Ok(Vec::from_iter(own.into_iter().chain(source.form.index.clone().zip(index))))
            });
            for (path, bytes) in
                new.map_err(|error| offer.failure = json::failures(&error)[0].take()).unwrap_or_default()
            {
                edits.insert(&path, bytes);
                offer.changes.push(path);
            }
        }
        Ok((offers.into_values().collect(), others))
    }
}

/// An asset with the files that were given for it. One with no suffix is the payload itself, or a stream of it.
fn take(source: assets::Source, mut files: Files, takes_nearest: bool) -> Result<assets::Imported, Error> {
    let wanted = EDITED_AS.iter().find(|it| Some(it.0) == source.form.kind);
    let refusal = |what: &str| {
        Error::refused(format!(
            "it is {what}, and this asset takes {}",
            wanted.map_or("only its own kind of bytes", |it| it.2)
        ))
    };
    let raw = match files.remove("") {
        Some(bytes) if bytes.is_empty() => {
            return Err(Error::refused("the file is empty"));
        }
        Some(bytes) => {
            let node =
                Node { looks_like: looks_like(source.bytes).map(String::from), ..Node::file("", false, 0) };
            not_raw(&node, &bytes).map_or(Ok(()), |kind| Err(refusal(kind)))?;
            let opened = Reader::new(&UnpackOptions::new())
                .open(&bytes)
                .ok()
                .filter(|_| !source.bytes.starts_with(b"RNC"));
            Some(opened.map_or(bytes, |it| it.payload))
        }
        None => None,
    };
    let is_right = |suffix: &String| match wanted {
        Some(&(kind, extension, _)) => {
            suffix.ends_with(extension) && suffix.starts_with('/') == (kind == Kind::Sprites)
        }
        None => source.form.extension.as_deref() == suffix.strip_prefix('.'),
    };
    if let Some(suffix) = files.keys().find(|it| !is_right(it)) {
        return Err(refusal(&format!("a {suffix} file")));
    }
    let (bytes, index) = source.import(&files, takes_nearest).map_err(|(_, why)| why)?;
    match raw {
        Some(_) if bytes != source.bytes => {
            Err(Error::refused("both it and its payload were edited: give only one"))
        }
        raw => Ok((raw.unwrap_or(bytes), index)),
    }
}
