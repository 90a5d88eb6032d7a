//! The manifest of an extract folder. Users keep these, so every released version must go on opening.

use crate::streams::style::Style;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

pub const FILE_NAME: &str = "rnc-manifest.json";
pub const VERSION: u64 = 1;

/// The folder of what users edit, and that of the untouched files that held streams.
pub const EDITABLE: &str = "files";
pub const ORIGINALS: &str = "originals";

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A path as text with `/` between its parts, or in the system's own units if it is not Unicode.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Name {
    Text(String),
    Raw(OsString),
}

impl Name {
    pub fn of(path: &Path) -> Self {
        match path.to_str() {
            Some(text) => Self::Text(text.replace(std::path::MAIN_SEPARATOR, "/")),
            None => Self::Raw(path.into()),
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Text(text) => text.as_ref(),
            Self::Raw(raw) => raw.as_ref(),
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub version: u64,
    /// Where the game was. `build` does not read it, but refuses to overwrite it.
    pub source: Option<Name>,
    pub kind: Kind,
    pub folders: Vec<Name>,
    pub files: Vec<GameFile>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Folder,
    Image,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GameFile {
    /// Its name in the game.
    pub path: Name,
    pub executable: bool,
    pub bytes: usize,
    pub sha256: String,
    /// Where the extract folder has it: to be edited if it has no streams, and never otherwise.
    pub copy: String,
    pub streams: Vec<Stream>,
}

impl std::fmt::Display for GameFile {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.path.path().display().fmt(f)
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stream {
    /// Where the extract folder has its payload.
    pub payload: String,
    pub payload_bytes: usize,
    pub payload_sha256: String,
    /// In the file or payload that holds it.
    pub offset: usize,
    pub stream_bytes: usize,
    pub stream_sha256: String,
    /// The most bytes that it may take. With `null` it takes what it needs, and what follows moves.
    #[serde(deserialize_with = "Option::deserialize")]
    pub room: Option<usize>,
    pub padding: usize,
    pub settings: Style,
    /// If several keys give this payload, `settings` has none and these are the choices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub possible_keys: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub streams: Vec<Stream>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let text = std::fs::read_to_string(&path);
        let text = text.with_context(|| {
            format!("cannot read the manifest {} (`rnc extract` makes it)", path.display())
        })?;
        Self::parse(&text).with_context(|| format!("bad manifest {}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        // Notepad puts this mark in front of what it saves.
        let text = text.trim_start_matches('\u{feff}');
        let Versioned { version } = serde_json::from_str(text)?;
        ensure!(
            version == VERSION,
            "it has version {version}, and this rnc reads version {VERSION}: try a newer rnc"
        );
        let manifest: Self = serde_json::from_str(text)?;
        manifest.validate()?;
        Ok(manifest)
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// The paths in the extract folder that it refers to.
    pub fn stored_paths(&self) -> HashSet<PathBuf> {
        let mut paths: HashSet<PathBuf> = self.files.iter().map(|file| file.copy.clone().into()).collect();
        let mut streams: Vec<&Stream> = self.files.iter().flat_map(|file| &file.streams).collect();
        while let Some(stream) = streams.pop() {
            paths.insert(stream.payload.clone().into());
            streams.extend(&stream.streams);
        }
        paths
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.kind == Kind::Folder || self.files.len() == 1, "an image must be exactly one file");
        self.folders.iter().try_for_each(|folder| check_inside(folder.path()))?;
        self.stored_paths().iter().try_for_each(|path| check_inside(path))?;
        let mut seen = HashSet::new();
        for file in &self.files {
            check_inside(file.path.path())?;
            ensure!(seen.insert(file.path.path()), "it lists {file} twice");
            check_places(&file.streams, file.bytes)?;
        }
        Ok(())
    }
}

fn check_inside(path: &Path) -> Result<()> {
    if path.components().next().is_none()
        || !path.components().all(|part| matches!(part, Component::Normal(_)))
    {
        bail!("the name \"{}\" leads outside its folder", path.display());
    }
    Ok(())
}

fn check_places(streams: &[Stream], container_len: usize) -> Result<()> {
    let mut free = 0;
    for stream in streams {
        let end = stream.offset.checked_add(stream.stream_bytes).filter(|&end| end <= container_len);
        free = match end {
            Some(end) if stream.offset >= free => end,
            _ => bail!("the stream of {} overlaps another, or lies outside its file", stream.payload),
        };
        check_places(&stream.streams, stream.payload_bytes)?;
    }
    Ok(())
}
