//! The kinds of asset. Each is one module here, and one row of [`KINDS`].

/// Declares the settings of a kind: its keys in `rnc.toml`, each of which may be left out.
macro_rules! settings {
    ($(#[$doc:meta])* $name:ident { $($(#[$key_doc:meta])* $key:ident: $value:ty),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = concat!(stringify!($name), "Keys")))]
        pub struct $name {
            $($(#[$key_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $key: Option<$value>,)*
        }

        impl $crate::assets::kinds::Settings for $name {
            #[cfg(test)]
            fn declare(types: &mut $crate::game::Declarations) -> String {
                types.add::<Self>()
            }
        }
    };
}

mod bytes;
pub mod map;
pub mod palette;
mod picture;
pub mod records;
mod sound;
pub mod sprites;
pub mod strings;
mod text;

pub use {
    bytes::Bytes, map::Map, palette::Palette, picture::Picture, records::Records, sound::Sound,
    sprites::Sprites, strings::Strings, text::Text,
};

use super::detect::Hardware;
use super::form::{Keys, keys_of};
use super::paints::Paints;
use super::splice::{self, Splice};
use super::{Files, Form, Image, Layout, Leniency, Material, Need, Taken, Unfit, unfit};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;

/// Where several kinds could be guessed for some bytes, the later row wins.
pub const KINDS: &[Kind] = &[
    Kind::of::<Picture>(),
    Kind::of::<Map>(),
    Kind::of::<Sprites>(),
    Kind::of::<Palette>(),
    Kind::of::<Sound>(),
    Kind::of::<Text>(),
    Kind::of::<Strings>(),
    Kind::of::<Records>(),
    Kind::of::<Bytes>(),
];

/// What `settings!` declares.
pub trait Settings: Default + Serialize + DeserializeOwned + 'static {
    /// Adds their type to those of the page, and gives its name.
    #[cfg(test)]
    fn declare(types: &mut crate::game::Declarations) -> String;
}

/// A kind of asset, as the type of its settings.
pub trait AssetKind: Convert + Settings {
    /// Its value of the key `kind`.
    const NAME: &str;
    /// What people call the file that it is edited as.
    const FILE: &str;
    const HAS_PIXELS: bool = false;
    /// It takes the game's code page.
    const HAS_LETTERS: bool = false;

    /// The settings that `bytes` show, if they are of this kind. `self` has what the rules say already.
    fn guess(&self, _bytes: &[u8], _clues: &Clues) -> Option<Self> {
        None
    }
}

/// What is known of an asset beside its bytes.
pub struct Clues<'a> {
    /// The last part of its name, in lower case.
    pub name: &'a str,
    pub hardware: Hardware,
    /// A rule says that it is of this kind.
    pub is_ruled: bool,
    /// It starts as the files of some known format do.
    pub has_signature: bool,
    /// The file beside it that may be its index.
    pub index: &'a [u8],
}

/// The new bytes of some members of an asset, by their numbers.
pub type Members = BTreeMap<usize, Vec<u8>>;

/// The way from an asset's bytes to its files, and back.
pub trait Convert {
    /// That of its files. With none, it gets no file.
    fn extension(&self) -> Option<&str>;

    /// What follows its name in those of any other files that it may have.
    fn other_suffixes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Its files lie in a folder of its name, and not beside that name.
    fn has_folder(&self) -> bool {
        false
    }

    /// Its form with the path of each asset that a rule names for it, if it names any. `find` gives a name's path.
    fn linked(&self, _find: &dyn Fn(&str) -> Option<String>) -> Result<Option<Form>, Unfit> {
        Ok(None)
    }

    /// The assets that the one at `path` is converted with. Each of those may need others in turn.
    fn needs(&self, _path: &str) -> Vec<Need> {
        Vec::new()
    }

    /// Those of its [`Tie::Follower`](super::Tie::Follower)s that do follow it.
    fn followers(&self, _asset: &Material) -> Vec<String> {
        Vec::new()
    }

    /// Whether an edit of these files may change what it shares with other assets, and so must know their edits.
    fn draws_on_shared(&self, _files: &Files) -> bool {
        false
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit>;

    /// Its files for a place where those of other assets are not.
    fn export_alone(&self, asset: &Material) -> Result<Files, Unfit> {
        self.export(asset)
    }

    /// A file that was just exported, with what the user had put into the earlier one and the game does not hold.
    fn merged(&self, _exported: &[u8], _edited: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// What some of its files change. There is at least one.
    fn take_back(&self, asset: &Material, files: &Files, leniency: Leniency) -> Result<Taken, Unfit>;

    /// The changes that turn it into `new`. Each covers all of what it changes, such as a colour or a string, so
    /// that two edits of one such thing never mix.
    fn changes(&self, asset: &Material, new: &[u8]) -> Vec<Splice> {
        splice::between(asset.bytes, new)
    }

    /// The sprites or strings that a table of its own leads to, or the cells of its records. An empty row has no bytes.
    fn members(&self, _asset: &Material) -> Result<Vec<Vec<u8>>, Unfit> {
        Ok(Vec::new())
    }

    fn member_name(&self, _asset: &Material, member: usize) -> String {
        format!("row {member}")
    }

    /// The changes that give some of its members new bytes, and keep its table right.
    fn with_members(&self, _asset: &Material, _changed: &Members) -> Result<Taken, Unfit> {
        Err(unfit("it has no members"))
    }

    /// Each picture in it, by what follows the asset's name in that of its file.
    fn images(&self, _asset: &Material) -> Result<Vec<(String, Image)>, Unfit> {
        Err(unfit("it has no pixels"))
    }

    fn paints(&self, _asset: &Material) -> Result<Paints, Unfit> {
        Err(unfit("it has no pixels"))
    }

    /// What it holds as lines of text, if two versions of it can be compared so.
    fn lines(&self, _asset: &Material) -> Option<Vec<String>> {
        None
    }
}

type Read<T> = fn(&Keys) -> Result<T, serde_json::Error>;

/// The row of an [`AssetKind`].
#[derive(Clone, Copy)]
pub struct Kind(&'static Row);

pub struct Row {
    pub name: &'static str,
    pub file: &'static str,
    pub has_pixels: bool,
    pub has_letters: bool,
    read: Read<Box<dyn Convert>>,
    known_keys: Read<Keys>,
    guess: fn(&Form, &[u8], &Clues) -> Option<Form>,
    #[cfg(test)]
    pub declare: fn(&mut crate::game::Declarations) -> String,
}

impl Kind {
    pub const fn of<K: AssetKind>() -> Self {
        Self(&Row {
            name: K::NAME,
            file: K::FILE,
            has_pixels: K::HAS_PIXELS,
            has_letters: K::HAS_LETTERS,
            read: |keys| Ok(Box::new(K::deserialize(keys)?)),
            known_keys: |keys| Ok(keys_of(&K::deserialize(keys)?)),
            guess: |ruled, bytes, clues| Some(Form::of(&ruled.settings::<K>().guess(bytes, clues)?)),
            #[cfg(test)]
            declare: K::declare,
        })
    }

    pub(super) fn read(self, keys: &Keys) -> Result<Box<dyn Convert>, serde_json::Error> {
        (self.0.read)(keys)
    }

    /// Those of `keys` that are its settings.
    pub(super) fn known_keys(self, keys: &Keys) -> Result<Keys, serde_json::Error> {
        (self.0.known_keys)(keys)
    }

    pub fn guess(self, ruled: &Form, bytes: &[u8], clues: &Clues) -> Option<Form> {
        (self.0.guess)(ruled, bytes, clues)
    }

    /// A form of this kind that has no key.
    pub fn form(self) -> Form {
        let mut form = Form::default();
        form.kind = Some(self);
        form
    }
}

impl std::ops::Deref for Kind {
    type Target = Row;

    fn deref(&self) -> &Row {
        self.0
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        KINDS.iter().copied().find(|kind| kind.name == name).ok_or_else(|| {
            let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
            D::Error::custom(format!("the kind `{name}` is not one of {}", names.join(", ")))
        })
    }
}

/// The form that a payload's own signature gives.
pub fn signed_form(looks_like: &str) -> Option<Form> {
    let extension = match looks_like {
        "iff-picture" => return Some(Form::of(&Picture { layout: Some(Layout::Iff), ..Picture::default() })),
        "iff-sound" => return Some(Form::of(&Sound { layout: Some(Layout::Iff), ..Sound::default() })),
        "text" => return Some(Form::of(&Text::default())),
        "midi" => "mid",
        "flic" => "flc",
        "iff" | "mod" | "wav" | "voc" | "bmp" | "pcx" | "tim" => looks_like,
        _ => return None,
    };
    Some(Form::of(&Bytes { extension: Some(extension.into()) }))
}

/// The files of a kind that has only one.
fn one_file(extension: &str, file: impl Into<Vec<u8>>) -> Files {
    Files::from([(format!(".{extension}"), file.into())])
}

fn only_file(files: &Files) -> &[u8] {
    files.values().next().map_or(&[], Vec::as_slice)
}
