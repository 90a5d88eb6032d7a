//! Makes what a build wrote into what the name of its output says.

use crate::game::model::names::is_safe;
use crate::game::model::{Error, Memory, Report};
use crate::game::read::files::track_paths;
use crate::game::read::walk::read_bundle;
use crate::media::bundle::{self, BUNDLES, Bundle, Member};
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
    /// Beside the output, which comes first. A file that is `true` is the original's own, and need not be written.
    Files(Vec<(PathBuf, Vec<u8>, bool)>),
    /// Inside it.
    Folder(Vec<(PathBuf, Vec<u8>)>),
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn bundle_named(path: &Path) -> Option<&'static Bundle> {
    BUNDLES.iter().find(|bundle| bundle.extensions.iter().any(|(own, _)| *own == extension(path)))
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
    let files = report
        .files
        .iter()
        .map(|path| (path.to_string_lossy().replace('\\', "/"), built.remove(path).unwrap_or_default()));
    let (mut files, mut bundle): (Vec<Member>, _) = (files.collect(), report.bundle);
    let (wanted, own) = (
        bundle_named(name),
        extension(report.files.first().ok_or_else(|| refusal(name, "nothing was built"))?),
    );
    let is_named_alike =
        extension(name) == own && bundle.is_none_or(|it| it.write.is_some()) && !wants_folder;
    if !is_named_alike
        && (UNWRITTEN.contains(&&*extension(name)) || wanted.is_some_and(|it| it.write.is_none()))
    {
        let instead = if bundle.is_some_and(|it| it.write.is_none()) {
            "a folder or a .zip".into()
        } else {
            format!("a .zip, or a file like {}", files[0].0)
        };
        return Err(refusal(name, format!("rnc does not write that format. Name {instead}")));
    }
    // Each round takes off one bundle that the name does not ask for.
    while let Some(outer) = bundle.and_then(|_| bundle::recognise(&files[0].1)).filter(|_| !is_named_alike) {
        let says_nothing = extension(name).is_empty() && !wants_folder;
        if wanted.is_some_and(|it| it.id == outer.id && extension(name) != "adz")
            || says_nothing && bundle.is_some_and(|it| it.write.is_some())
        {
            return Ok(Package::Files(vec![(name.into(), files.swap_remove(0).1, false)]));
        }
        let (path, bytes) = files.swap_remove(0);
        files = read_bundle(outer, &mut Cursor::new(bytes))?;
        if outer.is_wrapper {
            let inner = outer
                .extensions
                .iter()
                .find(|(own, _)| *own == extension(path.as_ref()))
                .map_or("", |it| it.1);
            files[0].0 = Path::new(&path).with_extension(inner).to_string_lossy().into();
        } else if wanted.is_some_and(|it| !it.is_wrapper) {
            break;
        } else if says_nothing || wants_folder {
            return folder(files, name);
        } else {
            files = only_image(files, name)?;
        }
        bundle = bundle::recognise(&files[0].1);
    }
    match wanted.filter(|_| !is_named_alike).and_then(|it| Some((it, it.write?))) {
        _ if wants_folder => folder(files, name),
        Some((bundle, _)) if bundle.is_wrapper && files.len() > 1 => {
            Err(refusal(name, "it holds one file, and this game has several. Name a .zip"))
        }
        Some(_) if extension(name) == "adz" && !files[0].1.len().is_multiple_of(AMIGA_TRACK) => {
            Err(refusal(name, "an .adz holds an Amiga floppy. Name a .gz"))
        }
        Some((_, write)) => Ok(Package::Files(vec![(
            name.into(),
            write(None, &files).map_err(|why| refusal(name, why))?,
            false,
        )])),
        None => Ok(Package::Files(beside(files, report, name))),
    }
}

fn folder(files: Vec<Member>, name: &Path) -> Result<Package, Error> {
    let file = |(path, bytes): Member| match path.split('/').filter(|part| *part != ".").all(is_safe) {
        true => Ok((path.split('/').filter(|part| *part != ".").collect(), bytes)),
        false => Err(refusal(name, format!("the name \"{path}\" would lead outside it. Name a .zip"))),
    };
    files.into_iter().map(file).collect::<Result<_, _>>().map(Package::Folder)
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

/// The image takes the name. Its index and its cue sheet take that with their own extensions, and other tracks keep theirs.
fn beside(files: Vec<Member>, report: &Report, name: &Path) -> Vec<(PathBuf, Vec<u8>, bool)> {
    let is_unchanged = |path: &String| report.unchanged.iter().any(|it| it == Path::new(path));
    let like = |path: &String| name.with_extension(Path::new(path).extension().unwrap_or_default());
    let Some(cue) = &report.cue else {
        let named = |(nth, (path, bytes)): (usize, Member)| {
            (if nth == 0 { name.into() } else { like(&path) }, bytes, is_unchanged(&path))
        };
        return files.into_iter().enumerate().map(named).collect();
    };
    let names_sheet = extension(name) == "cue";
    let (sheet, data) = if names_sheet {
        (name.into(), like(&files[0].0))
    } else {
        (name.with_extension("cue"), name.into())
    };
    let (mut files, mut paths) = (files.into_iter(), cue.paths());
    let mut renamed = vec![(
        paths.next().unwrap_or_default(),
        data.file_name().unwrap_or_default().to_string_lossy().into_owned(),
    )];
    let mut written = Vec::from_iter(files.next().map(|(_, bytes)| (data, bytes, false)));
    for (listed, (own, bytes)) in paths.zip(files.skip(1)) {
        let [whole, _] = track_paths(&sheet, listed);
        let own = Path::new(&own).file_name().unwrap_or_default();
        // A track that was found beside the sheet, and not where that says, stays beside it.
        if !listed.split('/').all(is_safe) {
            renamed.push((listed, own.to_string_lossy().into()));
        }
        written.push((whole.with_file_name(own), bytes, true));
    }
    written.push((
        sheet,
        cue.renamed(|path| renamed.iter().find(|it| it.0 == path).map(|it| it.1.clone())),
        false,
    ));
    written
}
