//! Decides where `pack` and `unpack` write each input.

use super::wildcards::is_pattern;
use crate::cli::report::usage;
use crate::disk::input::{Input, is_dash};
use crate::disk::output::{Guard, Pending, check_no_links, resolve};
use anyhow::{Context, Result, bail};
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf, is_separator};

#[derive(clap::Args)]
pub struct OutputFlags {
    /// The output file, or a folder for several inputs
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Replace each input with its result
    #[arg(long, conflicts_with = "output")]
    pub in_place: bool,
    /// Take the files in folders, and in the folders below them
    #[arg(short, long)]
    pub recursive: bool,
    /// Overwrite outputs that exist
    #[arg(short, long)]
    pub force: bool,
}

pub struct Job {
    pub input: Input,
    pub output: PathBuf,
    /// An earlier input that has the same output.
    rival: Option<String>,
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.input.fmt(f)
    }
}

pub struct Plan {
    pub jobs: Vec<Job>,
    pub guard: Guard,
    /// The folder that `-o` names, if it does.
    folder: Option<PathBuf>,
    in_place: bool,
}

impl Plan {
    /// `rename` is given an input's name, and whether its output goes into another folder.
    pub fn new(
        named: &[PathBuf],
        inputs: Vec<Input>,
        flags: &OutputFlags,
        rename: impl Fn(&OsStr, bool) -> OsString,
    ) -> Result<Self> {
        let several = named.len() > 1 || named.iter().any(|path| path.is_dir() || is_pattern(path));
        let folder = match flags.output.as_deref() {
            Some(path) if is_dash(path) && several => return usage("only one input can go to stdout"),
            Some(path) if is_dash(path) => None,
            Some(path) if several && path.is_file() => {
                bail!("{} is a file, but several inputs need a folder", path.display())
            }
            path => {
                path.filter(|path| several || path.is_dir() || path.to_string_lossy().ends_with(is_separator))
            }
        };
        if inputs.iter().any(Input::is_stdin) && (flags.in_place || folder.is_some()) {
            return usage("stdin has no name: give its output file with -o");
        }
        let guard = Guard::new(flags.force, inputs.iter().map(|input| input.path.as_path()));
        let mut claimed = HashMap::new();
        let mut jobs = Vec::new();
        for input in inputs {
            let name = input.path.file_name().unwrap_or_default();
            let output = match (folder, &flags.output) {
                (Some(folder), _) => folder.join(
                    input.in_folder.as_deref().unwrap_or(Path::new(name)).with_file_name(rename(name, true)),
                ),
                (None, Some(file)) => file.clone(),
                (None, None) if input.is_stdin() => input.path.clone(),
                (None, None) if flags.in_place => resolve(&input.path),
                (None, None) => input.path.with_file_name(rename(name, false)),
            };
            // Windows and macOS ignore letter case in names.
            let key = resolve(&output).into_os_string();
            let key = if cfg!(any(windows, target_os = "macos")) { key.to_ascii_lowercase() } else { key };
            let rival = claimed.get(&key).cloned();
            claimed.entry(key).or_insert_with(|| input.to_string());
            jobs.push(Job { input, output, rival });
        }
        Ok(Self { jobs, guard, folder: folder.map(Path::to_owned), in_place: flags.in_place })
    }

    /// Refuses a job whose output is another's, or could lie outside the output folder.
    pub fn check_claim(&self, job: &Job) -> Result<()> {
        if let Some(rival) = &job.rival {
            bail!("its output, {}, is also that of {rival}", job.output.display());
        }
        self.folder.as_ref().map_or(Ok(()), |folder| check_no_links(folder, &job.output))
    }

    /// Refuses a job's output file before any work is done for it.
    pub fn check(&self, job: &Job) -> Result<()> {
        self.check_claim(job)?;
        if self.in_place {
            return Ok(());
        }
        if !job.input.is_stdin() && !is_dash(&job.output) && resolve(&job.output) == resolve(&job.input.path)
        {
            bail!("the output is the input: use --in-place to replace it");
        }
        self.guard.check(&job.output)
    }

    pub fn write(&self, job: &Job, bytes: &[u8]) -> Result<()> {
        let stage = if self.folder.is_some() { Pending::in_place_of } else { Pending::new };
        let written = stage(&job.output, bytes).and_then(if self.in_place {
            Pending::commit_durably
        } else {
            Pending::commit
        });
        if self.in_place { written.context("left as it was") } else { written }
    }

    /// Where a job's result went, for a message.
    pub fn destination(&self, job: &Job) -> String {
        match self.in_place {
            true => "in place".into(),
            false if is_dash(&job.output) => "to stdout".into(),
            false => format!("to {}", job.output.display()),
        }
    }
}
