//! The flags and the last steps that `build` and `replace` share.

use crate::cli::files::image::{self, Outputs};
use crate::cli::files::output::Guard;
use crate::cli::flags::{Named, TargetFlag, range, size};
use crate::cli::report::{self, count, usage};
use crate::cli::words::{self, Doing};
use crate::game::{BuildOptions, Change, Checksum, Error, Memory, PatchFormat, Report};
use crate::{Level, Watcher};
use anyhow::Result;
use std::ops::Range;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct BuildFlags {
    /// Where to write the result
    #[arg(short, long, value_name = "OUT", required_unless_present_any = ["patch", "dry_run"])]
    pub output: Option<PathBuf>,
    /// Write the changes as a patch: FILE.bps or FILE.ips, or FILE.zip for several files
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// Correct the ROM header's checksum
    #[arg(long, value_name = "CONSOLE", value_parser = Checksum::parser())]
    pub fix_checksum: Option<Checksum>,
    /// Pack and report, but write nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    /// Overwrite outputs that exist
    #[arg(short, long)]
    pub force: bool,
    /// The level to start at; it is raised until the stream fits
    #[arg(short, long, value_parser = Level::parser(), default_value = "normal")]
    level: Level,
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
    /// Make room by moving streams, and rewrite what points at them
    #[arg(long, conflicts_with = "keep_length")]
    pub relocate: bool,
    /// Unused bytes of an image that streams may move to; END is the first byte behind them
    #[arg(long, value_name = "START-END", value_parser = range, requires = "relocate")]
    pub free: Vec<Range<usize>>,
    /// Grow the ROM to this size, such as 2M, if streams need the room
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub expand: Option<usize>,
}

impl BuildFlags {
    pub fn options<'a>(&self, max_payload: usize, watcher: Option<Watcher<'a>>) -> Result<BuildOptions<'a>> {
        let mut options = BuildOptions::default();
        let format = |path: &PathBuf| {
            PatchFormat::of(path).map_or_else(|| usage("a patch's name must end in .bps, .ips or .zip"), Ok)
        };
        options.patch = self.patch.as_ref().map(format).transpose()?;
        (options.level, options.favor_speed, options.target) =
            (self.level, self.favor_speed, self.target.target);
        (options.use_padding, options.keep_length, options.checksum) =
            (self.use_padding, self.keep_length, self.fix_checksum);
        (options.relocate, options.free, options.expand) = (self.relocate, self.free.clone(), self.expand);
        (options.max_payload, options.watcher) = (max_payload, watcher);
        Ok(options)
    }

    /// Refuses the output files before any work is done for them.
    pub fn check(&self, is_folder: bool, guard: &Guard) -> Result<()> {
        let output = self.output.as_deref().filter(|_| !is_folder);
        if self.dry_run { Ok(()) } else { image::check(output, self.patch.as_deref(), guard) }
    }

    /// The patch as a file to write.
    pub fn patch_file(&self, report: &mut Report) -> Outputs {
        Outputs(Vec::from_iter(self.patch.clone().zip(report.patch.take())))
    }

    pub fn write_image(&self, built: Memory, report: &mut Report, guard: &Guard) -> Result<()> {
        if self.dry_run {
            report::note("dry run: nothing was written");
            return Ok(());
        }
        let image = self.output.as_deref().map(|output| Outputs::of_image(output, built, report));
        let mut outputs = image.transpose()?.unwrap_or_default();
        outputs.0.extend(self.patch_file(report).0);
        outputs.write(guard)
    }
}

/// Prints what a build did, or why it failed.
pub fn print(built: Result<Report, Error>, name: &str, doing: Doing) -> Result<Report> {
    let report = built.map_err(|error| {
        let outcome = "the build failed, and nothing was written".into();
        report::Several(words::causes(&error, doing).into_iter().chain([outcome]).collect())
    })?;
    report::is_program().then(|| words::print_changes(&report)).transpose()?;
    words::print_findings(name, &report)?;
    let is_edit = |change: &&Change| {
        matches!(
            change,
            Change::Packed { .. } | Change::Kept { .. } | Change::Plain { .. } | Change::Added { .. }
        )
    };
    match report.changes.iter().filter(is_edit).count() {
        _ if doing == Doing::Replace => {}
        0 => report::note("nothing was edited"),
        changes => report::note(count(changes, "change")),
    }
    Ok(report)
}
