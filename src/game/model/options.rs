use super::settings::BuildSettings;
use super::store::{Game, Source};
use crate::media::rom::Console;
use crate::names::Named;
use crate::{Level, Target, UnpackOptions, Watcher};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// How to search a game. Start from `default()`, and set what you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct ReadOptions<'a> {
    /// The key, a format without a signature, and the limit on one payload.
    pub unpack: UnpackOptions,
    /// The limit on all payloads together, where each counts as 4 KiB or more.
    pub max_total: u64,
    /// Read each file as plain bytes, whatever it looks like.
    pub flat: bool,
    /// Extract a disk's files under their own names, the plain ones too.
    pub by_name: bool,
    /// Name assets as `by_name` does, and also write pictures, sounds and texts as files that editors open.
    pub convert: bool,
    /// PNG files that show the game. With `convert`, the pictures on them get their layout and colours.
    pub screenshots: &'a [&'a [u8]],
    /// A mod whose edits and settings the extract folder starts with. Assets are named as `by_name` does.
    pub with_mod: Option<&'a [u8]>,
    /// Where the game is. The manifest keeps it, so that a front end can refuse to write there.
    pub location: Option<PathBuf>,
    /// The same as a whole path, of which the manifest keeps only a hash.
    pub(crate) whole_location: Option<PathBuf>,
    /// The text of an `rnc.toml`, which can name assets and list streams that no search finds.
    pub decisions: Option<&'a str>,
    /// The folder of that file, which has any `.tbl` file that it names.
    pub(crate) beside_decisions: Option<&'a dyn Source>,
    /// In a scan, fail each stream that this decoder cannot load.
    pub target: Option<Target>,
    /// Sees the progress, and can cancel.
    pub watcher: Option<Watcher<'a>>,
}

impl ReadOptions<'_> {
    /// The default of [`Self::max_total`]: 2 GiB.
    pub const DEFAULT_MAX_TOTAL: u64 = 2 << 30;
}

impl Default for ReadOptions<'_> {
    fn default() -> Self {
        Self {
            unpack: UnpackOptions::new(),
            max_total: Self::DEFAULT_MAX_TOTAL,
            flat: false,
            by_name: false,
            convert: false,
            screenshots: &[],
            with_mod: None,
            location: None,
            whole_location: None,
            decisions: None,
            beside_decisions: None,
            target: None,
            watcher: None,
        }
    }
}

/// Which ROM checksum to correct.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Checksum {
    /// That of the console which the header names.
    Auto,
    /// That of this console.
    Of(Console),
    /// None: even one that was right is left as it is.
    Untouched,
}

impl Checksum {
    /// Every choice.
    pub const ALL: &'static [Self] = &[
        Self::Auto,
        Self::Of(Console::MegaDrive),
        Self::Of(Console::Snes),
        Self::Of(Console::N64),
        Self::Of(Console::GameBoy),
        Self::Of(Console::MasterSystem),
        Self::Untouched,
    ];

    /// Its short name, such as `megadrive`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Of(console) => console.id(),
            Self::Untouched => "none",
        }
    }
}

impl Named for Checksum {
    const VALUES: &[Self] = Self::ALL;
    const NAME: fn(Self) -> &'static str = Self::name;
    const ALIASES: &[(&str, &str)] = &[("genesis", "megadrive"), ("mega-drive", "megadrive")];
}

/// A kind of patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PatchFormat {
    /// It names the release that it is for, and holds no bytes that only moved.
    Bps,
    /// It reaches only the first 16 MiB, and fits any file.
    Ips,
    /// A BPS patch for each changed file, under that file's name with `.bps` behind it.
    Zip,
}

impl PatchFormat {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [("bps", Self::Bps), ("ips", Self::Ips), ("zip", Self::Zip)]
            .into_iter()
            .find(|(name, _)| extension.eq_ignore_ascii_case(name))
            .map(|it| it.1)
    }
}

/// How to build a game. Start from `default()`, and set what you need. What is set here overrides `rnc.toml`.
#[derive(Clone)]
#[non_exhaustive]
pub struct BuildOptions<'a> {
    /// The level to start at. It is raised until a stream fits. The default leaves the choice to `rnc.toml`, and
    /// [`Self::at_level`] overrides that with any level.
    pub level: Level,
    /// See [`PackOptions::favor_speed`](crate::PackOptions::favor_speed).
    pub favor_speed: bool,
    /// Fail unless this decoder can load each new stream.
    pub target: Option<Target>,
    /// Let a stream grow into the run of 0x00 or 0xFF behind it.
    pub use_padding: bool,
    /// Pad a shorter stream inside, so that it keeps the original's length.
    pub keep_length: bool,
    /// Pack every stream again, edited or not.
    pub repack: bool,
    /// Make room by moving streams whose references are known.
    pub relocate: bool,
    /// Offsets in an image that streams may move to.
    pub free: Vec<Range<usize>>,
    /// The size to which a ROM grows if streams need the room.
    pub expand: Option<usize>,
    /// Which checksum to correct. Without it, one that was right stays right.
    pub checksum: Option<Checksum>,
    /// Also make a patch, for [`Report::patch`](super::Report::patch).
    pub patch: Option<PatchFormat>,
    /// Also make a mod, for [`Report::mod_zip`](super::Report::mod_zip).
    pub make_mod: bool,
    /// Give a pixel the nearest colour, if its palette lacks its own.
    pub nearest: bool,
    /// Give a picture's palette the colours of its PNG.
    pub new_palette: bool,
    /// Write each edit whose stream is a whole file without packing it.
    pub unpacked: bool,
    /// Add the files that the manifest does not list, to a folder, a zip or a disk.
    pub new_files: bool,
    /// The unchanged game. With it, the extract folder needs only its manifest and the edited files.
    pub original: Option<Game<'a>>,
    /// Without [`Self::original`], where a patch finds the unedited form of a plain file.
    pub patch_base: Option<&'a dyn Source>,
    /// What a front end's user gave. It overrides the fields above.
    #[doc(hidden)]
    pub given: BuildSettings,
    /// Also write the files beside an image that did not change.
    #[doc(hidden)]
    pub all_files: bool,
    /// The limit on one payload.
    pub max_payload: usize,
    /// Sees the progress, and can cancel.
    pub watcher: Option<Watcher<'a>>,
}

impl Default for BuildOptions<'_> {
    fn default() -> Self {
        Self {
            level: Level::Normal,
            favor_speed: false,
            target: None,
            use_padding: false,
            keep_length: false,
            repack: false,
            relocate: false,
            free: Vec::new(),
            expand: None,
            checksum: None,
            patch: None,
            make_mod: false,
            nearest: false,
            new_palette: false,
            unpacked: false,
            new_files: false,
            original: None,
            patch_base: None,
            given: BuildSettings::default(),
            all_files: false,
            max_payload: UnpackOptions::DEFAULT_MAX_PAYLOAD,
            watcher: None,
        }
    }
}

impl BuildOptions<'_> {
    /// These options with `level`, whatever `rnc.toml` says.
    pub fn at_level(mut self, level: Level) -> Self {
        self.given.level = Some(level);
        self
    }

    /// All that these say of the settings that `rnc.toml` can have too.
    pub(crate) fn settings(&self) -> BuildSettings {
        self.given.over(&BuildSettings {
            target: self.target,
            checksum: self.checksum,
            level: (self.level != Level::default()).then_some(self.level),
            relocate: self.relocate,
            use_padding: self.use_padding,
            keep_length: self.keep_length,
            favor_speed: self.favor_speed,
            unpacked: self.unpacked,
            new_files: self.new_files,
            expand: self.expand,
            free: self.free.iter().map(|range| [range.start, range.end]).collect(),
        })
    }
}
