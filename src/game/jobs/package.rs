//! Makes what a build wrote into what the name of its output says.

use crate::game::containers::read_bundle;
use crate::game::model::names::is_safe;
use crate::game::model::{Error, Memory, Report};
use crate::game::read::files::track_paths;
use crate::media::bundle::{self, BUNDLES, Bundle, Member};
use crate::media::cue::Cue;
use std::collections::HashMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};

/// The extensions of what is never written, and of images, which a folder cannot become.
const UNWRITTEN: [&str; 13] =
    ["dms", "ipf", "chd", "rar", "arj", "lzx", "hdf", "stx", "ecm", "tar", "tgz", "xz", "bz2"];
const IMAGES: [&str; 5] = ["adf", "st", "img", "iso", "cue"];

/// An Amiga floppy has whole tracks of this length.
const AMIGA_TRACK: usize = 11 * 512;

/// Where a game's files go.
#[allow(missing_docs)]
pub enum Package {
    /// Beside the output, which comes first.
    Files(Vec<OutputFile>),
    /// Inside it, with the folders that may be empty.
    Folder(Vec<OutputFile>, Vec<PathBuf>),
}

pub struct OutputFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// It is the original's own, so it need not be written where it is already.
    pub is_unchanged: bool,
}

fn changed(path: impl Into<PathBuf>, bytes: Vec<u8>) -> OutputFile {
    OutputFile { path: path.into(), bytes, is_unchanged: false }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn bundle_named(path: &Path) -> Option<&'static Bundle> {
    BUNDLES.iter().find(|bundle| bundle.extensions.iter().any(|(known, _)| *known == extension(path)))
}

fn refusal(name: &Path, why: impl std::fmt::Display) -> Error {
    Error::refused(format!("{} cannot be written: {why}", name.display()))
}

/// Whether a folder game becomes one file under this name. It fails if it can become no such thing.
pub fn packs_folder(name: &Path) -> Result<bool, Error> {
    match (bundle_named(name), extension(name)) {
        (Some(bundle), _) if bundle.id == bundle::zip::ROW.id => Ok(true),
        (None, other) if !UNWRITTEN.contains(&&*other) && !IMAGES.contains(&&*other) => Ok(false),
        _ => Err(refusal(name, "this game is a folder, so it becomes a folder or a .zip")),
    }
}

/// The image's own name, or that of a zip if its format is only read.
pub fn writable_name(image: &Path, report: &Report) -> PathBuf {
    if report.bundle.is_some_and(|it| it.write.is_none()) {
        image.with_extension("zip")
    } else {
        image.into()
    }
}

/// The files of an image's build, for an output of this name. With `wants_folder`, the user named a folder.
pub fn package(built: Memory, report: &Report, name: &Path, wants_folder: bool) -> Result<Package, Error> {
    let member =
        |path: &PathBuf| (path.to_string_lossy().replace('\\', "/"), built.remove(path).unwrap_or_default());
    let files: Vec<Member> = report.files.iter().map(member).collect();
    let image = report.files.first().ok_or_else(|| refusal(name, "nothing was built"))?;
    let is_read_only = report.bundle.is_some_and(|bundle| bundle.write.is_none());
    if extension(name) == extension(image) && !is_read_only && !wants_folder {
        return Ok(Package::Files(beside(files, report, name)));
    }
    let wanted = bundle_named(name);
    if UNWRITTEN.contains(&&*extension(name)) || wanted.is_some_and(|bundle| bundle.write.is_none()) {
        let instead = if is_read_only {
            "a folder or a .zip".into()
        } else {
            format!("a .zip, or a file like {}", files[0].0)
        };
        return Err(refusal(name, format!("rnc does not write that format. Name {instead}")));
    }
    let output = Output { name, wanted, wants_folder, report };
    match report.bundle {
        Some(bundle) => output.unwrapped(files, bundle),
        None => output.wrapped(files),
    }
}

/// What the name of an output asks for.
struct Output<'a> {
    name: &'a Path,
    wanted: Option<&'static Bundle>,
    wants_folder: bool,
    report: &'a Report,
}

impl Output<'_> {
    /// Takes off each bundle that the name does not ask for. The first of `files` was built as `built_as`.
    fn unwrapped(&self, mut files: Vec<Member>, built_as: &Bundle) -> Result<Package, Error> {
        let Some(outer) = bundle::recognise(&files[0].1) else { return self.wrapped(files) };
        let says_nothing = extension(self.name).is_empty() && !self.wants_folder;
        let is_wanted =
            self.wanted.is_some_and(|wanted| wanted.id == outer.id) && extension(self.name) != "adz";
        let (path, bytes) = files.swap_remove(0);
        let stays_as_built = says_nothing && built_as.write.is_some();
        if is_wanted || stays_as_built {
            return Ok(Package::Files(vec![changed(self.name, bytes)]));
        }
        let mut bytes = Cursor::new(bytes);
        files = read_bundle(outer, &mut bytes)?;
        if outer.is_wrapper {
            let inner = outer
                .extensions
                .iter()
                .find(|(known, _)| *known == extension(path.as_ref()))
                .map_or("", |(_, inner)| inner);
            files[0].0 = Path::new(&path).with_extension(inner).to_string_lossy().into();
        } else if self.wanted.is_some_and(|wanted| !wanted.is_wrapper) {
            return self.wrapped(files);
        } else if says_nothing || self.wants_folder {
            return folder(files, &outer.folders(&mut bytes)?, self.name);
        } else {
            files = only_image(files, self.name)?;
        }
        match bundle::recognise(&files[0].1) {
            Some(inner) => self.unwrapped(files, inner),
            None => self.wrapped(files),
        }
    }

    /// Puts `files` into the bundle that the name asks for, if it does.
    fn wrapped(&self, files: Vec<Member>) -> Result<Package, Error> {
        let name = self.name;
        if self.wants_folder {
            return folder(files, &[], name);
        }
        let Some(Bundle { write: Some(write), is_wrapper, .. }) = self.wanted else {
            return Ok(Package::Files(beside(files, self.report, name)));
        };
        if *is_wrapper && files.len() > 1 {
            return Err(refusal(name, "it holds one file, and this game has several. Name a .zip"));
        } else if extension(name) == "adz" && !files[0].1.len().is_multiple_of(AMIGA_TRACK) {
            return Err(refusal(name, "an .adz holds an Amiga floppy. Name a .gz"));
        }
        Ok(Package::Files(vec![changed(name, write(None, &files).map_err(|why| refusal(name, why))?)]))
    }
}

fn folder(files: Vec<Member>, folders: &[String], name: &Path) -> Result<Package, Error> {
    let mut taken = HashMap::new();
    let mut all = Vec::new();
    for (path, bytes) in files {
        let parts: Vec<_> = path.split('/').filter(|part| *part != ".").collect();
        if !parts.iter().all(|part| is_safe(part)) {
            return Err(refusal(name, format!("the name \"{path}\" would lead outside it. Name a .zip")));
        } else if let Some(other) = taken.insert(parts.join("/").to_lowercase(), path.clone()) {
            return Err(refusal(
                name,
                format!("\"{other}\" and \"{path}\" would be one file on Windows. Name a .zip"),
            ));
        }
        all.push(changed(parts.iter().collect::<PathBuf>(), bytes));
    }
    let folders = folders.iter().filter(|path| path.split('/').all(is_safe)).map(PathBuf::from);
    Ok(Package::Folder(all, folders.collect()))
}

/// The one file of an archive that `name` can stand for, without any short text beside it.
fn only_image(mut files: Vec<Member>, name: &Path) -> Result<Vec<Member>, Error> {
    let is_text = |path: &String| ["txt", "nfo", "diz", "me"].contains(&&*extension(path.as_ref()));
    files.retain(|(path, _)| !is_text(path));
    if files.len() == 1 {
        Ok(files)
    } else {
        Err(refusal(name, "this game has several files. Name a .zip, or a folder with a / at its end"))
    }
}

/// `name` with the extension of `path`.
fn like(name: &Path, path: &str) -> PathBuf {
    name.with_extension(Path::new(path).extension().unwrap_or_default())
}

/// The image takes the name, and its index takes that with its own extension.
fn beside(files: Vec<Member>, report: &Report, name: &Path) -> Vec<OutputFile> {
    if let Some(cue) = &report.cue {
        return with_cue_sheet(files, cue, name);
    }
    let named = |(nth, (built, bytes)): (usize, Member)| {
        let is_unchanged = report.unchanged.iter().any(|path| path == Path::new(&built));
        OutputFile { path: if nth == 0 { name.into() } else { like(name, &built) }, bytes, is_unchanged }
    };
    files.into_iter().enumerate().map(named).collect()
}

/// The data track and the sheet take the name with their own extensions, and other tracks keep theirs.
fn with_cue_sheet(files: Vec<Member>, cue: &Cue, name: &Path) -> Vec<OutputFile> {
    let (sheet, data) = match extension(name) == "cue" {
        true => (name.into(), like(name, &files[0].0)),
        false => (name.with_extension("cue"), name.into()),
    };
    let mut files = files.into_iter();
    let mut listed = cue.paths();
    let mut renamed = HashMap::from([(
        listed.next().unwrap_or_default(),
        data.file_name().unwrap_or_default().to_string_lossy().into_owned(),
    )]);
    let mut written = Vec::from_iter(files.next().map(|(_, bytes)| changed(data, bytes)));
    for (listed, (track, bytes)) in listed.zip(files.skip(1)) {
        let [whole, _] = track_paths(&sheet, listed);
        let track = Path::new(&track).file_name().unwrap_or_default();
        // A track that was found beside the sheet, and not where that says, stays beside it.
        if !listed.split('/').all(is_safe) {
            renamed.entry(listed).or_insert(track.to_string_lossy().into());
        }
        written.push(OutputFile { path: whole.with_file_name(track), bytes, is_unchanged: true });
    }
    written.push(changed(sheet, cue.renamed(|path| renamed.get(path).cloned())));
    written
}
