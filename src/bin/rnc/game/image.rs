//! The last steps for an edited image: its checksum, its patch, and writing both.

use super::checksum::Console;
use super::patch::PatchFormat;
use crate::files::input::is_dash;
use crate::files::output::{Guard, Pending, resolve};
use crate::report::{self, usage};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ImageFlags {
    /// Where to write the result
    #[arg(short, long, value_name = "OUT", required_unless_present_any = ["patch", "dry_run"])]
    pub output: Option<PathBuf>,
    /// Write the changes to an image as a patch: FILE.bps or FILE.ips
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// Correct the ROM header's checksum
    #[arg(long, value_name = "CONSOLE", value_enum)]
    pub fix_checksum: Option<Console>,
    /// Pack and report, but write nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    /// Overwrite outputs that exist
    #[arg(short, long)]
    pub force: bool,
}

impl ImageFlags {
    /// Refuses the outputs before any work is done for them.
    pub fn check(&self, guard: &Guard) -> Result<()> {
        self.patch.as_deref().map(PatchFormat::of).transpose()?;
        if self.patch.is_some() && self.patch.as_deref().map(resolve) == self.output.as_deref().map(resolve) {
            return usage("the patch and the output must be different files");
        }
        if self.output.as_deref().is_some_and(is_dash) {
            report::keep_stdout_for_data();
        }
        self.output.iter().chain(&self.patch).filter(|_| !self.dry_run).try_for_each(|path| guard.check(path))
    }

    /// `original` is needed only for a patch.
    pub fn finish(&self, original: &[u8], mut image: Vec<u8>) -> Result<()> {
        if let Some(console) = self.fix_checksum {
            report::note(format!("the ROM's checksum is {:#06x}", console.fix_checksum(&mut image)?));
        }
        let patch = self
            .patch
            .as_deref()
            .map(|path| anyhow::Ok((path, PatchFormat::of(path)?.make(original, &image)?)));
        let patch = patch.transpose()?;
        if self.dry_run {
            report::note("dry run: nothing was written");
            return Ok(());
        }
        let files = [
            self.output.as_deref().map(|path| (path, &image)),
            patch.as_ref().map(|(path, bytes)| (*path, bytes)),
        ];
        let pending: Vec<_> =
            files.iter().flatten().map(|(path, bytes)| Pending::new(path, bytes)).collect::<Result<_>>()?;
        pending.into_iter().try_for_each(Pending::commit)?;
        for (path, bytes) in files.iter().flatten() {
            report::note(format!("wrote {}, {} bytes", path.display(), bytes.len()));
        }
        Ok(())
    }
}
