//! Assets by their paths: it hands each out as files, and takes edited ones back.
#![allow(missing_docs, reason = "only the front ends of this project see what has none")]

use crate::assets::letters::Letters;
use crate::assets::{Files, Form, Kind, Leniency, Material, PaletteRule, Rgb, Unfit, layers, palette};
use crate::game::containers::{Changes, Holder, open_cut, open_sprites};
use crate::game::model::{Cure, Error, Note, Report};
use crate::game::stored::decisions::bad;
use crate::game::stored::rules::PARTS;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

/// How each asset is read, by its path in an extract folder.
pub type Forms = BTreeMap<String, Form>;

pub(crate) type ByPath = BTreeMap<String, Vec<u8>>;

/// The bytes of whole assets, by their paths.
pub trait Payloads: Sync {
    fn payload(&self, path: &str) -> Option<Cow<'_, [u8]>>;
}

impl Payloads for ByPath {
    fn payload(&self, path: &str) -> Option<Cow<'_, [u8]>> {
        self.get(path).map(Cow::from)
    }
}

/// The letters of each asset that has a code page.
#[derive(Default)]
pub struct Alphabets {
    by_name: HashMap<String, Letters>,
    names: HashMap<String, String>,
}

impl Alphabets {
    /// `tables` has the text of each `.tbl` file.
    pub fn of(forms: &Forms, tables: &BTreeMap<String, String>) -> Result<Self, Error> {
        let mut own = Self::default();
        for (path, name) in forms.iter().filter_map(|(path, form)| Some((path, form.code_page.as_ref()?))) {
            if !own.by_name.contains_key(name) {
                own.by_name.insert(
                    name.clone(),
                    Letters::named(name, tables.get(name).map(String::as_str)).map_err(bad)?,
                );
            }
            own.names.insert(path.clone(), name.clone());
        }
        Ok(own)
    }

    pub fn letters(&self, path: &str) -> &Letters {
        self.names.get(path).map_or(Letters::ascii(), |name| &self.by_name[name])
    }
}

/// The edits that some files make, which belong together: a bank and its index, or a picture and its palette.
#[derive(Default)]
pub struct Draft {
    /// The new bytes of each whole asset.
    pub payloads: BTreeMap<String, Vec<u8>>,
    pub report: Report,
}

/// Why one of an asset's files is refused.
pub struct FileFault {
    /// What follows the asset's name in that of the file.
    pub suffix: String,
    pub error: Box<Error>,
}

impl FileFault {
    pub fn new(suffix: &str, error: Error) -> Self {
        Self { suffix: suffix.into(), error: error.into() }
    }
}

#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub forms: &'a Forms,
    /// Those that the files were written in, and those that new words go into the game in.
    pub letters: &'a Alphabets,
    pub new_letters: &'a Alphabets,
    pub now: &'a dyn Payloads,
    /// It need have only those that were edited.
    pub shipped: &'a dyn Payloads,
}

/// The asset that a part lies in, and the part's name.
fn holder_of<'a>(forms: &Forms, path: &'a str) -> Option<(&'a str, &'a str)> {
    path.rsplit_once(PARTS).filter(|(holder, _)| forms.get(*holder).is_some_and(|form| form.cut().is_some()))
}

/// The asset that `path` is, or is a part of.
pub(crate) fn whole_of<'a>(forms: &Forms, path: &'a str) -> &'a str {
    holder_of(forms, path).map_or(path, |(holder, _)| whole_of(forms, holder))
}

fn lost() -> Error {
    Error::refused("an edit of what holds it has taken it away")
}

impl<'a> Shelf<'a> {
    /// An asset's bytes from the first of `states` that has them.
    fn read<'b>(&self, path: &str, states: &[&'b dyn Payloads]) -> Result<Cow<'b, [u8]>, Error> {
        let Some((holder, name)) = holder_of(self.forms, path) else {
            return states.iter().find_map(|state| state.payload(path)).ok_or_else(lost);
        };
        let whole = self.read(holder, states)?;
        let list = open_cut(&self.forms[holder].cut().ok_or_else(lost)?, &whole)?;
        Ok(whole[list.parts[list.find(name).ok_or_else(lost)?].place.clone()].to_vec().into())
    }

    pub fn bytes(&self, path: &str) -> Result<Cow<'a, [u8]>, Error> {
        self.read(path, &[self.now])
    }

    pub fn shipped_bytes(&self, path: &str) -> Result<Cow<'a, [u8]>, Error> {
        self.read(path, &[self.shipped, self.now])
    }

    /// An asset's bytes with the edits of a draft.
    pub fn drafted(&self, path: &str, draft: &Draft) -> Result<Vec<u8>, Error> {
        Ok(self.read(path, &[&draft.payloads, self.now])?.into_owned())
    }

    /// Gives an asset new bytes. A part goes into what holds it.
    pub fn put(&self, path: &str, bytes: Vec<u8>, draft: &mut Draft) -> Result<(), Error> {
        let Some((holder, name)) = holder_of(self.forms, path) else {
            draft.payloads.insert(path.into(), bytes);
            return Ok(());
        };
        let whole = self.drafted(holder, draft)?;
        let list = open_cut(&self.forms[holder].cut().ok_or_else(lost)?, &whole)?;
        let nth = list.find(name).ok_or_else(lost)?;
        self.put(holder, Box::new(list).close(Changes::of(vec![(nth, bytes)]))?.bytes, draft)
    }

    /// The assets that are numbered behind a room, among which its layers are.
    fn behind(&self, path: &str) -> Vec<String> {
        let count = self.forms.get(path).and_then(|form| form.layers).unwrap_or(0).min(64);
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let numbers = (1..=count).filter_map(|nth| name.parse::<usize>().ok()?.checked_add(nth));
        numbers.map(|number| format!("{folder}{number}")).collect()
    }

    /// The layers of a room as it was shipped, each with its grid.
    fn layers(&self, path: &str) -> Vec<(String, Cow<'a, [u8]>)> {
        let near: Vec<_> = self
            .behind(path)
            .into_iter()
            .filter_map(|other| Some((self.shipped_bytes(&other).ok()?, other)))
            .collect();
        let with_grid = |(layer, name): &(Cow<[u8]>, String)| {
            let room = self.shipped_bytes(path).ok()?;
            let (grid, _) = near.iter().find(|(grid, _)| layers::belong(&room, layer, grid))?;
            Some((name.clone(), grid.clone()))
        };
        near.iter().filter_map(with_grid).collect()
    }

    /// All that may be read to convert an asset, either way.
    pub fn needs(&self, path: &str) -> Vec<String> {
        let form = self.forms.get(path);
        let named =
            form.into_iter().flat_map(|form| form.palette_name().into_iter().chain(form.index.as_deref()));
        named.chain([path]).map(String::from).chain(self.behind(path)).collect()
    }

    /// The assets that change with an edit of this one: a bank's index, and a room's layers.
    pub fn followers(&self, path: &str) -> Vec<String> {
        let index = self.forms.get(path).and_then(|form| form.index.clone());
        index.into_iter().chain(self.layers(path).into_iter().map(|(name, _)| name)).collect()
    }

    /// A picture's palette as it is, and as it was.
    fn palettes(&self, form: &Form, draft: &Draft) -> Result<Vec<Vec<Rgb>>, Error> {
        let plain = Form::default();
        Ok(match &form.palette {
            Some(PaletteRule::Listed(colours)) => {
                vec![colours.iter().map(|colour| palette::parse(colour)).collect::<Result<_, _>>()?]
            }
            Some(PaletteRule::Named(path)) => {
                let states =
                    [self.drafted(path, draft).map(Cow::from), self.bytes(path), self.shipped_bytes(path)];
                let form = self.forms.get(path).unwrap_or(&plain);
                states.into_iter().flatten().map(|bytes| Material::new(form, &bytes).colours()).collect()
            }
            Some(PaletteRule::At(_)) | None => Vec::new(),
        })
    }

    fn with_bytes<T>(
        &self,
        path: &str,
        bytes: &[u8],
        draft: &Draft,
        work: impl FnOnce(Material) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let plain = Form::default();
        let form = self.forms.get(path).unwrap_or(&plain);
        let index =
            form.index.as_ref().map(|index| self.drafted(index, draft)).transpose()?.unwrap_or_default();
        let shipped = if form.kind == Some(Kind::Strings) { self.shipped_bytes(path).ok() } else { None };
        work(Material {
            form,
            bytes,
            shipped: shipped.as_deref().unwrap_or(bytes),
            palettes: &self.palettes(form, draft)?,
            index: &index,
            letters: self.letters.letters(path),
            new_letters: self.new_letters.letters(path),
        })
    }

    /// Shows `work` an asset, with all that is needed to read it.
    pub fn with<T>(&self, path: &str, work: impl FnOnce(Material) -> Result<T, Error>) -> Result<T, Error> {
        self.with_bytes(path, &self.bytes(path)?, &Draft::default(), work)
    }

    /// The files of an asset that has these bytes.
    pub fn export(&self, path: &str, bytes: &[u8]) -> Result<Files, Error> {
        self.with_bytes(path, bytes, &Draft::default(), |material| Ok(material.export()?))
    }

    /// Adds the edit that an asset's files make to `draft`.
    pub fn import(
        &self,
        path: &str,
        files: &Files,
        leniency: Leniency,
        draft: &mut Draft,
    ) -> Result<(), FileFault> {
        let Some((suffix, file)) = files.first_key_value() else { return Ok(()) };
        let blame = |error| FileFault::new(suffix, error);
        if self.forms.get(path).is_some_and(|form| form.kind == Some(Kind::Sprites)) {
            let bank = self.drafted(path, draft).map_err(blame)?;
            let imported = self.with_bytes(path, &bank, draft, |material| {
                Ok(import_sprites(material, files, leniency.nearest))
            });
            let (bytes, index) = imported.map_err(blame)??;
            let index = self.forms[path].index.iter().zip(index).map(|(path, bytes)| (path.as_str(), bytes));
            return index
                .chain([(path, bytes)])
                .try_for_each(|(path, bytes)| self.put(path, bytes, draft))
                .map_err(blame);
        }
        self.import_file(path, file, leniency, draft).map_err(blame)
    }

    fn import_file(
        &self,
        path: &str,
        file: &[u8],
        leniency: Leniency,
        draft: &mut Draft,
    ) -> Result<(), Error> {
        let old = self.drafted(path, draft)?;
        let takes_nearest = leniency.nearest && !leniency.new_palette;
        let imported =
            match self.with_bytes(path, &old, draft, |material| Ok(material.import(file, takes_nearest)))? {
                Err(Unfit::Colour { .. }) if leniency.new_palette => {
                    return self.import_with_palette(path, file, draft);
                }
                imported => imported?,
            };
        imported.remark.into_iter().for_each(|how| draft.report.note(path, Note::Adapted(how)));
        self.follow_with_layers(path, &old, &imported.bytes, draft)?;
        self.put(path, imported.bytes, draft)
    }

    /// Takes a picture, and gives its palette the picture's own colours.
    fn import_with_palette(&self, path: &str, file: &[u8], draft: &mut Draft) -> Result<(), Error> {
        let name = self.forms[path].palette_name();
        let Some((name, form)) = name
            .and_then(|name| self.forms.get_key_value(name))
            .filter(|(_, form)| form.kind == Some(Kind::Palette))
        else {
            let reason = "it is not known where the game has its palette, so that cannot change";
            return Err(Error::bad_asset(reason, Some(Cure::Nearest)));
        };
        let sharers =
            self.forms.iter().filter(|(other, own)| *other != path && own.palette_name() == Some(name));
        let sharers: Vec<_> = sharers.map(|(other, _)| other.trim_start_matches("files/")).collect();
        if !sharers.is_empty() {
            return Err(Error::bad_asset(
                format!("a new palette would recolour {} too", sharers.join(", ")),
                Some(Cure::Nearest),
            ));
        }
        let stored = self.drafted(name, draft)?;
        let old = self.drafted(path, draft)?;
        let (colours, new) = self.with_bytes(path, &old, draft, |material| {
            let colours = material.palette_of(file, palette::read(form, &stored).len())?;
            let new =
                Material { palettes: std::slice::from_ref(&colours), ..material }.import(file, true)?.bytes;
            Ok((colours, new))
        })?;
        self.follow_with_layers(path, &old, &new, draft)?;
        self.put(path, new, draft)?;
        draft.report.note(
            path,
            Note::Adapted(format!("its colours went into {}", name.trim_start_matches("files/"))),
        );
        self.put(name, palette::write(form, &stored, &colours), draft)
    }

    fn follow_with_layers(&self, path: &str, old: &[u8], new: &[u8], draft: &mut Draft) -> Result<(), Error> {
        let mut left = Vec::new();
        for (name, grid) in self.layers(path) {
            let mut layer = self.drafted(&name, draft)?;
            if !layers::follow(old, new, &mut layer, &grid) {
                left.push(name.clone());
            }
            self.put(&name, layer, draft)?;
        }
        if !left.is_empty() {
            draft.report.note(path, Note::AlsoRepaint(left));
        }
        Ok(())
    }
}

/// A bank with its edited sprites, and its index if that has changed.
type Bank = (Vec<u8>, Option<Vec<u8>>);

/// A file that has no number becomes a new sprite.
fn import_sprites(material: Material, files: &Files, takes_nearest: bool) -> Result<Bank, FileFault> {
    let of_bank = |error| FileFault::new("", error);
    let bank = open_sprites(material.form, material.bytes, material.index).map_err(of_bank)?;
    let number = |suffix: &str| {
        suffix.trim_start_matches('/').to_lowercase().strip_suffix(".png")?.parse::<usize>().ok()
    };
    let mut free =
        files.keys().filter_map(|suffix| number(suffix)?.checked_add(1)).fold(bank.count(), usize::max)..;
    let mut changed = Vec::new();
    for (suffix, file) in files {
        let nth = number(suffix).or_else(|| free.next()).unwrap_or_default();
        let mut take = || {
            let old = bank.child(nth)?;
            let new = material.import_sprite(old.as_deref(), file, takes_nearest)?;
            changed.extend((old.as_deref() != Some(&new)).then_some((nth, new)));
            Ok(())
        };
        take().map_err(|error| FileFault::new(suffix, error))?;
    }
    changed.sort_by_key(|(nth, _)| *nth);
    let closed = bank.close(Changes::of(changed)).map_err(of_bank)?;
    Ok((closed.bytes, closed.index))
}
