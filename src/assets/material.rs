//! An asset with all that is needed to read it, and what an edit of its files gives.

use super::kinds::Members;
use super::letters::Letters;
use super::splice::Splice;
use super::{Form, Image, Unfit, cut};
use std::collections::BTreeMap;
use std::ops::Range;

/// The files of an asset, each by what follows the asset's name: an extension, or a slash and a name.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub path: &'a str,
    pub form: &'a Form,
    /// Its bytes as its files were written, which is what changes count from.
    pub bytes: &'a [u8],
    /// The same with the edits that have been taken so far, and before any edit.
    pub drafted: &'a [u8],
    pub shipped: &'a [u8],
    /// Its place in the game takes no other length, whatever its bytes are.
    pub keeps_length: bool,
    /// What its file was written in, and what new words go into the game in.
    pub letters: &'a Letters,
    pub new_letters: &'a Letters,
    pub others: &'a dyn Others,
}

/// The assets that one needs.
pub trait Others: Sync {
    fn get(&self, path: &str) -> Option<Material<'_>>;

    /// Whether the game has a file of this name.
    fn is_file_name(&self, _name: &str) -> bool {
        false
    }

    /// The paths of all the assets that read some of the bytes which `need` names.
    fn readers(&self, _need: &Need) -> Vec<String> {
        Vec::new()
    }
}

/// It stands for whatever is asked for. That serves while an asset's names are not paths yet.
impl Others for Option<Material<'_>> {
    fn get(&self, _path: &str) -> Option<Material<'_>> {
        *self
    }
}

/// An asset that another is converted with.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Need {
    pub path: String,
    pub tie: Tie,
    /// The bytes of it that are meant, unless those are all.
    #[serde(skip)]
    pub stretch: Option<Range<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tie {
    /// It is read, as a palette is.
    Read,
    /// It is read and may be written, as a tile set is. So all else that shares it is needed too.
    Shared,
    /// The two only make sense together, as a bank and its index do.
    Together,
    /// It may have to change with the asset, as a layer does with its room.
    Follower,
}

impl Need {
    pub fn new(path: &str, tie: Tie) -> Self {
        Self { path: path.into(), tie, stretch: None }
    }
}

/// What to do with colours that a palette lacks.
#[derive(Clone, Copy, Default)]
pub struct Leniency {
    pub nearest: bool,
    pub new_palette: bool,
}

/// What an edit changes.
#[derive(Debug, Default)]
pub struct Taken {
    pub changes: Vec<Splice>,
    pub members: Members,
    /// The changes of other assets that come along, by their paths.
    pub brought: Vec<(String, Vec<Splice>)>,
    pub remarks: Vec<Remark>,
}

/// What the user should hear of an edit.
#[derive(Debug, PartialEq)]
pub enum Remark {
    /// How the file was brought into the game's form.
    Adapted(String),
    /// The assets that should have followed it, and could not.
    AlsoRepaint(Vec<String>),
}

impl Taken {
    pub fn of(changes: Vec<Splice>) -> Self {
        Self { changes, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
            && self.members.is_empty()
            && self.brought.iter().all(|(_, changes)| changes.is_empty())
    }
}

impl<'a> Material<'a> {
    /// Unedited bytes that need no other asset.
    pub fn new(form: &'a Form, bytes: &'a [u8]) -> Self {
        let letters = Letters::ascii();
        Self {
            path: "",
            form,
            bytes,
            drafted: bytes,
            shipped: bytes,
            keeps_length: false,
            letters,
            new_letters: letters,
            others: &None,
        }
    }

    /// Whether its bytes must stay where they are.
    pub fn is_rigid(&self) -> bool {
        self.keeps_length || cut::is_rigid(self.shipped)
    }

    pub fn export(&self) -> Result<Files, Unfit> {
        self.form.converter()?.export(self)
    }

    pub fn export_alone(&self) -> Result<Files, Unfit> {
        self.form.converter()?.export_alone(self)
    }

    pub fn take_back(&self, files: &Files, leniency: Leniency) -> Result<Taken, Unfit> {
        if files.is_empty() {
            return Ok(Taken::default());
        }
        self.form.converter()?.take_back(self, files, leniency)
    }

    pub fn images(&self) -> Result<Vec<(String, Image)>, Unfit> {
        self.form.converter()?.images(self)
    }
}
