//! `rnc build`.

use super::building::{self, BuildFlags};
use crate::Watcher;
use crate::cli::batch::watched;
use crate::cli::files::input::Input;
use crate::cli::files::output::Guard;
use crate::cli::files::staging::{Nowhere, Staging};
use crate::cli::files::store::Store;
use crate::cli::flags::PayloadLimit;
use crate::cli::report::{self, count, usage};
use crate::cli::words::{Doing, explain};
use crate::game::{Destination, Memory, PatchFormat, Project, Report, Source};
use anyhow::{Context, Result, bail};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Only edited payloads are packed. All else comes back byte for byte.")]
pub struct Args {
    /// A folder that `rnc extract` wrote, or a zip of one
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The unchanged game; DIR then needs only the manifest and the edited files
    #[arg(long, value_name = "GAME")]
    source: Option<PathBuf>,
    #[command(flatten)]
    flags: BuildFlags,
    /// Pack every stream again, edited or not
    #[arg(long)]
    repack: bool,
    /// Add the files in DIR/files that the game folder did not have
    #[arg(long)]
    new_files: bool,
    #[command(flatten)]
    limit: PayloadLimit,
}

fn open_folder(args: &Args) -> Result<Box<dyn Source>> {
    if args.folder.is_dir() {
        return Ok(Box::new(Store::open(&args.folder)));
    }
    let zip = Input::named(&args.folder).read_image().context("cannot read the manifest")?;
    if !zip.starts_with(b"PK") {
        bail!("cannot read the manifest: name a folder that `rnc extract` wrote, or a zip of one");
    }
    Ok(Box::new(Memory::from_zip(&zip).map_err(explain)?))
}

pub fn run(args: &Args, watcher: Option<Watcher>) -> Result<Report> {
    let (flags, name) = (&args.flags, args.folder.display().to_string());
    let format = flags.options(0, None)?.patch;
    if flags.expand.is_some() && !flags.relocate {
        return usage("--expand needs --relocate");
    }
    let folder = open_folder(args).context(name.clone())?;
    let project = Project::open(&*folder).map_err(explain).context(name.clone())?;
    if project.is_folder()
        && (flags.fix_checksum.is_some() || !flags.free.is_empty() || flags.expand.is_some())
    {
        return usage("--fix-checksum, --free and --expand are for an image, and this game is a folder");
    } else if project.is_folder() && format.is_some_and(|format| format != PatchFormat::Zip) {
        return usage("this game is a folder, so its patch must be a zip: use --patch NAME.zip");
    }
    let original = args.source.as_deref().map(Store::open);
    // An extract folder has no unedited copy of a plain file, so a patch of one needs the game.
    let extracted_from = project
        .locations()
        .into_iter()
        .next()
        .filter(|path| project.is_folder() && path.is_dir())
        .map(|path| Store::open(&path));

    let own = [Project::MANIFEST, "files", "originals"].map(|name| args.folder.join(name));
    let zip = Some(args.folder.clone()).filter(|path| !path.is_dir());
    let inputs: Vec<_> =
        own.into_iter().chain(zip).chain(project.locations()).chain(args.source.clone()).collect();
    let guard = Guard::new(flags.force, inputs.iter().map(PathBuf::as_path));
    flags.check(project.is_folder(), &guard)?;
    let output = flags.output.as_deref().filter(|_| project.is_folder() && !flags.dry_run);
    let (staging, image) = (output.map(|output| Staging::new(output, &guard)).transpose()?, Memory::new());
    let to: &dyn Destination = match &staging {
        Some(staging) => staging,
        None if project.is_folder() => &Nowhere,
        None => &image,
    };

    let built = watched(watcher, |watcher| {
        let mut options = flags.options(args.limit.max_payload, watcher)?;
        (options.repack, options.new_files) = (args.repack, args.new_files);
        options.original = original.as_ref().map(Store::game);
        options.patch_base = extracted_from.as_ref().map(|store| store as &dyn Source);
        anyhow::Ok(project.build(to, &options))
    })?;
    let mut report = building::print(built, &name, Doing::Build)?;
    if !project.is_folder() || flags.dry_run {
        let read = original.iter().flat_map(Store::files_read);
        return flags.write_image(image, &mut report, &guard.with(read)).map(|()| report);
    }
    let patch = flags.patch_file(&mut report);
    let pending = patch.stage(&guard)?;
    if let Some((staging, output)) = staging.zip(output) {
        staging.commit()?;
        report::note(format!("wrote {} into {}", count(report.files.len(), "file"), output.display()));
    }
    patch.commit(pending).map(|()| report)
}
