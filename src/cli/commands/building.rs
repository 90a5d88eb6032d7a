//! The flags that `build`, `replace`, `apply` and `status` share.

use crate::cli::flags::{Parsed, TargetFlag, range, size};
use crate::cli::report;
use crate::disk::input::is_dash;
use crate::disk::jobs::Outputs;
use crate::game::front::BuildSettings;
use crate::game::{BuildOptions, Checksum};
use crate::{Level, Watcher};
use std::ops::Range;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("result").required(true).multiple(true)))]
pub struct BuildFlags {
    /// Where to write the result; a name that ends in .zip, .gz, .adz or .msa gets that container
    #[arg(short, long, value_name = "OUT", group = "result")]
    pub output: Option<PathBuf>,
    /// Write the changes as a patch: FILE.bps or FILE.ips, or FILE.zip for several files
    #[arg(long, value_name = "FILE", group = "result")]
    pub patch: Option<PathBuf>,

    /// Pack and report, but write nothing
    #[arg(short = 'n', long, group = "result")]
    pub dry_run: bool,
    /// Overwrite outputs that exist
    #[arg(short, long)]
    pub force: bool,
    #[command(flatten)]
    pub fit: FitFlags,
}

// How edits are packed and placed. A doc comment here would replace each command's own line of help.
#[derive(clap::Args)]
pub struct FitFlags {
    /// Correct the ROM's checksum even if it was wrong, or with `none` leave it alone [default: one that was right stays right]
    #[arg(long, value_name = "CONSOLE", value_parser = Checksum::parser())]
    pub fix_checksum: Option<Checksum>,
    /// The level to start at; it is raised until the stream fits [default: that of rnc.toml, or normal]
    #[arg(short, long, value_parser = Level::parser())]
    level: Option<Level>,
    /// Make each stream as quick to load on a 68000 as its room allows
    #[arg(long)]
    favor_speed: bool,
    #[command(flatten)]
    target: TargetFlag,
    /// Let a stream grow into the run of 0x00 or 0xFF bytes behind it
    #[arg(long)]
    use_padding: bool,
    /// Pad a shorter stream inside, so that it keeps the original's packed length
    #[arg(long)]
    keep_length: bool,
    /// Write an edit whose stream is a whole file as it is, for a game that takes plain files
    #[arg(long)]
    unpacked: bool,
    /// Make room by moving streams, and rewrite what points at them
    #[arg(long, conflicts_with = "keep_length")]
    pub relocate: bool,
    /// Unused bytes of an image that streams may move to; END is the first byte behind them
    #[arg(long, value_name = "START-END", value_parser = range)]
    pub free: Vec<Range<usize>>,
    /// Grow the ROM to this size, such as 2M, if streams need the room
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub expand: Option<usize>,
}

impl FitFlags {
    pub fn options<'a>(&self, max_payload: usize, watcher: Option<Watcher<'a>>) -> BuildOptions<'a> {
        let given = BuildSettings {
            level: self.level,
            favor_speed: self.favor_speed,
            target: self.target.target,
            use_padding: self.use_padding,
            keep_length: self.keep_length,
            unpacked: self.unpacked,
            relocate: self.relocate,
            free: self.free.iter().map(|range| [range.start, range.end]).collect(),
            expand: self.expand,
            checksum: self.fix_checksum,
            new_files: false,
        };
        BuildOptions { given, max_payload, watcher, ..BuildOptions::default() }
    }
}

impl BuildFlags {
    pub fn outputs(&self) -> Outputs<'_> {
        self.output.as_deref().is_some_and(is_dash).then(report::keep_stdout_for_data);
        Outputs {
            game: self.output.as_deref(),
            patch: self.patch.as_deref(),
            mod_zip: None,
            is_dry_run: self.dry_run,
            is_forced: self.force,
        }
    }
}

// What to do with the colours of an edited picture.
#[derive(clap::Args)]
pub struct ColourFlags {
    /// Give a pixel the nearest colour if its palette lacks its own
    #[arg(long)]
    nearest: bool,
    /// Give a picture's palette the colours of its PNG, reduced if there are too many
    #[arg(long)]
    new_palette: bool,
}

impl ColourFlags {
    pub fn over<'a>(&self, options: BuildOptions<'a>) -> BuildOptions<'a> {
        BuildOptions { nearest: self.nearest, new_palette: self.new_palette, ..options }
    }
}
