//! `rnc extract`.

use crate::files::input::Input;
use crate::files::output::{Guard, resolve};
use crate::files::staging::Staging;
use crate::flags::StreamFlags;
use crate::game::layout::Layout;
use crate::game::manifest::{self, Kind, Manifest, Name};
use crate::game::survey::{Budget, Found, Survey};
use crate::report::{self, count, usage};
use crate::streams::keys::KeyRing;
use crate::streams::reader::{explain, gather_keys};
use anyhow::{Context, Result, anyhow, bail};
use rnc::Error;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The most failed candidates that are reported one by one.
const FAILURES_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(mut_arg("format", |arg| arg.hide(true)))]
#[command(after_help = "Edit what is in DIR/files, then run `rnc build DIR -o OUT`. Keys are recovered.")]
pub struct Args {
    /// A game folder, an image or an RNCA archive
    source: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Overwrite the files in DIR, edits included
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    stream: StreamFlags,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(args: &Args) -> Result<()> {
    args.stream.check_searchable()?;
    if Input::named(&args.source).is_stdin()
        || args.source.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
    {
        return usage("extract reads its source twice, so it cannot be a pipe");
    }
    let guard = Guard::new(args.force, [args.source.as_path()]);
    Staging::check(&args.output, &guard)?;
    let kind = if args.source.is_dir() { Kind::Folder } else { Kind::Image };
    let (files, folders) = list(&args.source, kind)?;

    // Everything is surveyed first, so that a limit refuses the job before anything is written.
    let options = args.stream.options();
    let ring = KeyRing::new(|report| {
        files
            .iter()
            .filter_map(|file| file.read_image().ok())
            .for_each(|image| gather_keys(&image, &options, report));
    });
    let survey = Survey {
        options: options.clone(),
        key: args.stream.key,
        ring: &ring,
        use_recovered_keys: true,
        budget: &args.budget,
    };
    let mut tally = Tally::default();
    let found = files.iter().map(|file| tally.survey(file, &survey).with_context(|| file.to_string()));
    let found: Vec<_> = found.collect::<Result<_>>()?;
    if kind == Kind::Image && tally.streams == 0 {
        bail!("{}: found no stream to extract", args.source.display());
    }

    let staging = Staging::new(&args.output, &guard)?;
    let files = Layout::new(&staging, &options, kind).write(&files, &found)?;
    let source = Some(Name::of(&resolve(&args.source)));
    let manifest = Manifest { version: manifest::VERSION, source, kind, folders, files };
    staging.file(Path::new(manifest::FILE_NAME), manifest.to_text()?.as_bytes())?;
    staging.commit()?;

    if tally.failures > FAILURES_SHOWN {
        report::warn(format!(
            "{} more are left as they are: `rnc scan` lists them",
            tally.failures - FAILURES_SHOWN
        ));
    }
    tally.keys.iter().for_each(|keys| report::note(format!("recovered key {keys}")));
    let (streams, files) = (count(tally.streams, "stream"), count(manifest.files.len(), "file"));
    report::note(format!(
        "extracted {streams} from {files} into {}",
        args.output.join(manifest::EDITABLE).display()
    ));
    Ok(())
}

/// The source's files and folders.
fn list(source: &Path, kind: Kind) -> Result<(Vec<Input>, Vec<Name>)> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    if kind == Kind::Image {
        return Ok((vec![Input::named(source)], folders));
    }
    for entry in WalkDir::new(source).follow_links(true).sort_by_file_name().min_depth(1) {
        let entry = entry.map_err(|error| anyhow!("{error}"))?;
        let relative = entry.path().strip_prefix(source)?.to_owned();
        if entry.file_type().is_dir() {
            folders.push(Name::of(&relative));
        } else if entry.file_type().is_file() {
            files.push(Input { path: entry.into_path(), in_folder: Some(relative) });
        } else {
            report::warn(format!("{}: passed over: not a plain file", entry.path().display()));
        }
    }
    Ok((files, folders))
}

#[derive(Default)]
struct Tally {
    streams: usize,
    failures: usize,
    keys: BTreeSet<String>,
}

impl Tally {
    /// The good streams of one file.
    fn survey(&mut self, file: &Input, survey: &Survey) -> Result<Vec<Found>> {
        let mut good = Vec::new();
        survey.run(&file.read_image()?, &mut |found| {
            self.add(&found, &file.to_string())?;
            good.extend(found.failure.is_none().then_some(found));
            Ok(())
        })?;
        Ok(good)
    }

    fn add(&mut self, found: &Found, place: &str) -> Result<()> {
        let place = || format!("{place} at {:#x}", found.offset);
        match &found.failure {
            Some(error @ Error::PayloadTooLarge { .. }) => return Err(explain(error.clone())),
            Some(error) => {
                self.failures += 1;
                if self.failures <= FAILURES_SHOWN || found.keys.is_some() {
                    let why =
                        found.keys.as_ref().map_or(error.to_string(), |keys| keys.ambiguity().to_string());
                    report::warn(format!("{}: left as it is: {why}", place()));
                }
            }
            None => {
                self.streams += 1;
                self.keys.extend(found.keys.as_ref().map(|verdict| verdict.list().replace(", ", " or ")));
            }
        }
        found.nested.iter().try_for_each(|nested| self.add(nested, &place()))
    }
}
