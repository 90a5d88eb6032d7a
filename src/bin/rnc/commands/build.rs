//! `rnc build`.

use crate::batch;
use crate::files::output::Guard;
use crate::files::permissions::make_executable;
use crate::files::staging::Staging;
use crate::flags::PayloadLimit;
use crate::game::image::ImageFlags;
use crate::game::manifest::{self, Kind, Manifest, Name};
use crate::game::rebuild::Rebuilder;
use crate::game::slot::SlotFlags;
use crate::report::{self, count, usage};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use walkdir::WalkDir;

const NOTHING_WRITTEN: &str = "the build failed, and nothing was written";

#[derive(clap::Args)]
#[command(after_help = "Only edited payloads are packed. All else comes back byte for byte.")]
pub struct Args {
    /// A folder that `rnc extract` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    image: ImageFlags,
    #[command(flatten)]
    slot: SlotFlags,
    /// Pack every stream again, edited or not
    #[arg(long)]
    repack: bool,
    #[command(flatten)]
    limit: PayloadLimit,
}

pub fn run(args: &Args) -> Result<()> {
    let manifest = Manifest::read(&args.folder)?;
    let own =
        [manifest::FILE_NAME, manifest::EDITABLE, manifest::ORIGINALS].map(|name| args.folder.join(name));
    let guard = Guard::new(
        args.image.force,
        own.iter().map(PathBuf::as_path).chain(manifest.source.as_ref().map(Name::path)),
    );
    let max_payload = args.limit.max_payload;
    let rebuilder = Rebuilder {
        folder: &args.folder,
        flags: &args.slot,
        repack: args.repack,
        max_payload,
        changes: 0.into(),
    };
    warn_of_strays(&args.folder, &manifest);
    match manifest.kind {
        Kind::Image => image(&manifest, &rebuilder, &args.image, &guard),
        Kind::Folder => folder(&manifest, &rebuilder, &args.image, &guard),
    }
}

/// A payload saved under a new name would otherwise be left out without a word.
fn warn_of_strays(folder: &Path, manifest: &Manifest) {
    let known = manifest.stored_paths();
    for entry in WalkDir::new(folder.join(manifest::EDITABLE)).sort_by_file_name().into_iter().flatten() {
        if entry.file_type().is_file()
            && entry.path().strip_prefix(folder).is_ok_and(|path| !known.contains(path))
        {
            report::warn(format!("{}: left out: it is not in the manifest", entry.path().display()));
        }
    }
}

fn note_changes(rebuilder: &Rebuilder) {
    report::note(match rebuilder.changes.load(Relaxed) {
        0 => "nothing was edited".into(),
        changes => count(changes, "change"),
    });
}

fn image(manifest: &Manifest, rebuilder: &Rebuilder, flags: &ImageFlags, guard: &Guard) -> Result<()> {
    flags.check(guard)?;
    let built =
        batch::run(&manifest.files, |file, log| rebuilder.file(file, log))?.pop().context(NOTHING_WRITTEN)?;
    note_changes(rebuilder);
    let original = flags.patch.as_ref().map(|_| rebuilder.stored(&manifest.files[0])).transpose()?;
    flags.finish(&original.unwrap_or_default(), built)
}

fn folder(manifest: &Manifest, rebuilder: &Rebuilder, flags: &ImageFlags, guard: &Guard) -> Result<()> {
    if flags.patch.is_some() || flags.fix_checksum.is_some() {
        return usage("--patch and --fix-checksum are for an image, and this game is a folder");
    }
    let output = flags.output.as_deref().filter(|_| !flags.dry_run);
    let staging = output.map(|output| Staging::new(output, guard)).transpose()?;
    let built = batch::run(&manifest.files, |file, log| {
        let bytes = rebuilder.file(file, log)?;
        if let Some(staging) = &staging {
            let written = staging.file(file.path.path(), &bytes)?;
            file.executable.then(|| make_executable(&written)).transpose()?;
        }
        Ok(())
    })?;
    ensure!(built.len() == manifest.files.len(), NOTHING_WRITTEN);
    note_changes(rebuilder);
    let (Some(staging), Some(output)) = (staging, output) else {
        report::note("dry run: nothing was written");
        return Ok(());
    };
    manifest.folders.iter().try_for_each(|folder| staging.folder(folder.path()))?;
    staging.commit()?;
    report::note(format!("wrote {} into {}", count(built.len(), "file"), output.display()));
    Ok(())
}
