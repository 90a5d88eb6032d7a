//! Runs one job of the page. `page/protocol.ts` has the shapes of the requests and the replies.

mod host;
mod replies;
mod sample;

use host::{GAME, Output, Store, WORK};
use rnc::game::{
    self, BuildOptions, Checksum, Error, Fit, Game, Memory, PatchFormat, Project, ReadOptions, Reader, Source,
};
use rnc::{Level, Method, PackOptions, Target, UnpackOptions};
use serde::Deserialize;
use serde_json::{Value, json};
use std::ops::Range;
use std::path::{Path, PathBuf};
use wasm_bindgen::prelude::*;

/// The page holds every payload in memory.
const MAX_TOTAL: u64 = 1 << 30;

/// The name under which the page gets a file to save.
const DOWNLOAD: &str = "download";

#[derive(Deserialize)]
#[serde(tag = "job", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Choices,
    Sample,
    Scan { image: Option<PathBuf> },
    Extract { image: Option<PathBuf>, by_name: bool },
    Assets,
    Build { image: Option<PathBuf>, settings: Settings, output: Option<String> },
    Zip,
    Unzip,
    Facts,
    Pack { level: String, method: u8, target: String, favor_speed: bool },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    level: String,
    target: String,
    favor_speed: bool,
    use_padding: bool,
    keep_length: bool,
    relocate: bool,
    fix_checksum: bool,
    free: Vec<Range<usize>>,
    expand: Option<usize>,
}

#[wasm_bindgen]
pub fn run(request: &str) -> Result<String, JsError> {
    let reply = match answer(serde_json::from_str(request)?) {
        Ok(value) => json!({ "value": value }),
        Err(error) => json!({ "failures": replies::failures(&error) }),
    };
    Ok(reply.to_string())
}

fn answer(request: Request) -> Result<Value, Error> {
    let mut reading = ReadOptions::default();
    reading.max_total = MAX_TOTAL;
    reading.watcher = Some(&host::watch);
    match request {
        Request::Choices => {
            let levels: Vec<_> = Level::ALL.iter().map(|level| level.name()).collect();
            let targets: Vec<_> = Target::ALL.iter().map(|target| target.name()).collect();
            return Ok(json!({ "levels": levels, "targets": targets, "manifest": Project::MANIFEST }));
        }
        Request::Scan { image } => {
            let mut found = Vec::new();
            let report = game::scan(game_of(&image), &reading, &mut |file, one| {
                found.push(replies::found(file, one));
                Ok(())
            })?;
            return Ok(json!({ "found": found, "report": replies::report(&report) }));
        }
        Request::Extract { image, by_name } => {
            reading.by_name = by_name;
            // The page has the originals already.
            let output = Output(|path| !path.starts_with("originals"));
            return Ok(replies::report(&game::extract(game_of(&image), &output, &reading)?));
        }
        Request::Assets => return Ok(Project::open(&WORK)?.assets().iter().map(replies::asset).collect()),
        Request::Build { image, settings, output } => return build(&image, settings, output.as_deref()),
        Request::Facts => {
            let stream = only_file(&GAME)?;
            let opened = Reader::new(&UnpackOptions::new()).guessing_format().open(&stream)?;
            return replies::facts(&stream, &opened);
        }
        Request::Pack { level, method, target, favor_speed } => {
            let options = PackOptions::new().level(level_of(&level)).method(Method::try_from(method)?);
            let mut fit = Fit::default();
            (fit.target, fit.watcher) = (target_of(&target), reading.watcher);
            let packed = fit.pack(&only_file(&GAME)?, &options.favor_speed(favor_speed))?;
            host::write(DOWNLOAD, &packed.stream);
            return Ok(packed.notes.iter().map(ToString::to_string).collect());
        }
        Request::Sample => host::write(DOWNLOAD, &sample::rom()?),
        Request::Zip => {
            let files = Memory::new();
            for entry in WORK.entries()? {
                files.insert(&entry.path, WORK.read(&entry.path, usize::MAX)?);
            }
            host::write(DOWNLOAD, &files.to_zip()?);
        }
        Request::Unzip => {
            let files = Memory::from_zip(&only_file(&GAME)?)?.into_files();
            files.iter().for_each(|(path, bytes)| host::write(&path.to_string_lossy(), bytes));
        }
    }
    Ok(Value::Null)
}

/// `output` is `game`, the name of a patch, or nothing for a dry run.
fn build(image: &Option<PathBuf>, settings: Settings, output: Option<&str>) -> Result<Value, Error> {
    let mut options = BuildOptions::default();
    (options.level, options.target) = (level_of(&settings.level), target_of(&settings.target));
    (options.favor_speed, options.use_padding) = (settings.favor_speed, settings.use_padding);
    (options.keep_length, options.relocate) = (settings.keep_length, settings.relocate);
    (options.free, options.expand) = (settings.free, settings.expand);
    options.checksum = settings.fix_checksum.then_some(Checksum::Auto);
    options.patch = output.and_then(|name| PatchFormat::of(Path::new(name)));
    options.original = Some(game_of(image));
    options.watcher = Some(&host::watch);

    let (project, built) = (Project::open(&WORK)?, Memory::new());
    let wants_game = output == Some("game");
    let report = project.build(if wants_game { &built } else { &Output(|_| false) }, &options)?;
    let is_one_file = !project.is_folder() && report.files.len() == 1;
    match &report.patch {
        Some(patch) => host::write(DOWNLOAD, patch),
        None if !wants_game => {}
        None if is_one_file => built.into_files().values().for_each(|bytes| host::write(DOWNLOAD, bytes)),
        None => host::write(DOWNLOAD, &built.to_zip()?),
    }
    Ok(replies::report(&report))
}

fn game_of(image: &Option<PathBuf>) -> Game<'_> {
    image.as_ref().map_or(Game::Folder(&GAME), |image| Game::Image(&GAME, image))
}

fn only_file(store: &Store) -> Result<Vec<u8>, Error> {
    let entry = store.entries()?.pop().ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))?;
    Ok(store.read(&entry.path, usize::MAX)?)
}

fn level_of(name: &str) -> Level {
    Level::ALL.iter().copied().find(|level| level.name() == name).unwrap_or_default()
}

fn target_of(name: &str) -> Option<Target> {
    Target::ALL.iter().copied().find(|target| target.name() == name)
}
