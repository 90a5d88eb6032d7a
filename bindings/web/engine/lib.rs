//! Runs one job of the page. `page/protocol.ts` has the shapes of the requests and the replies.

mod assets;
mod host;
mod sample;

use host::{GAME, GIVEN, Output, WORK};
use rnc::assets::letters::CODE_PAGES;
use rnc::game::front::{self, Given, Package, json, overview, replies, status::status};
use rnc::game::{
    self, BuildOptions, Error, Fit, Game, Memory, PatchFormat, Project, ReadOptions, Reader, Report,
};
use rnc::{Format, Level, Method, Named, PackOptions, Target, UnpackOptions};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use wasm_bindgen::prelude::*;

/// The page holds every payload in memory.
const MAX_TOTAL: u64 = 1 << 30;

/// The name under which the page gets a job's one file.
const DOWNLOAD: &str = "download";

/// Each job uses some of these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    job: String,
    image: Option<PathBuf>,
    /// Of a lone stream that has no signature.
    format: String,
    name: String,
    output: String,
    level: String,
    method: u8,
    target: String,
    favor_speed: bool,
    winners: Vec<String>,
    decisions: Value,
    text: String,
    #[serde(flatten)]
    assets: assets::Request,
}

#[wasm_bindgen]
pub fn run(request: &str) -> Result<String, JsError> {
    let reply = match answer(&serde_json::from_str(request)?) {
        Ok(value) => json!({ "value": value }),
        Err(error) => json!({ "failures": json::failures(&error) }),
    };
    Ok(reply.to_string())
}

fn answer(request: &Request) -> Result<Value, Error> {
    let game = request.image.as_ref().map_or(Game::Folder(&GAME), |image| Game::Image(&GAME, image));
    let mut reading = ReadOptions::default();
    reading.watcher = Some(&host::watch);
    reading.max_total = MAX_TOTAL;
    if let Ok(format) = Format::named(&request.format) {
        reading.unpack = reading.unpack.format(format);
    }
    let mut building = BuildOptions::default();
    building.watcher = reading.watcher;
    building.level = Level::named(&request.level).unwrap_or_default();
    building.original = Some(game);
    building.all_files = true;

    Ok(match &request.job[..] {
        "choices" => json!({
            "levels": Level::ALL.iter().map(|level| level.name()).collect::<Value>(),
            "machines": overview::MACHINES.map(|(target, machine)| [target.name(), machine]),
            "code_pages": CODE_PAGES.map(|it| it.0),
        }),
        "sample" => {
            sample::game()?.into_iter().for_each(|(path, bytes)| host::write(&path, &bytes));
            ().into()
        }
        "roles" => GIVEN
            .files()?
            .into_iter()
            .filter_map(|(name, bytes)| Some((name, overview::role(&bytes)?)))
            .collect(),
        "scan" => scan(game, &reading)?,
        "open" => open(request, game, reading)?,
        "forms" => forms(game, reading)?,
        "status" => {
            let status = status(&Project::open(&WORK)?, &building, true)?;
            json!(replies::Verdict::of(status))
        }
        "build" => build(request, building)?.into(),
        "play" => play(request, game, &building)?,
        "facts" => json::info(&only_file()?, &Reader::new(&UnpackOptions::new()).guessing_format())?,
        "pack" => pack(request, building.level)?,
        "toToml" => overview::to_toml(request.decisions.clone())?.into(),
        "fromToml" => overview::from_toml(&request.text)?,
        job => assets::answer(job, &request.assets)?,
    })
}

fn only_file() -> Result<Vec<u8>, Error> {
    Ok(GAME.files()?.pop().unwrap_or_default().1)
}

fn scan(game: Game, options: &ReadOptions) -> Result<Value, Error> {
    let mut found = Vec::new();
    let report = game::scan(game, options, &mut |file, one| {
        let mut object = json::found(one);
        object["file"] = json!(file);
        object["failure"] = json!(one.failure.as_ref().map(ToString::to_string));
        found.push(object);
        Ok(())
    })?;
    Ok(json!({ "found": found, "report": json::report(&report) }))
}

/// What was given is a mod.
fn open(request: &Request, game: Game, options: ReadOptions) -> Result<Value, Error> {
    let zip = GIVEN.files()?.pop();
    let mut options = options;
    options.decisions = request.decisions.as_str();
    options.with_mod = zip.as_ref().map(|(_, bytes)| &bytes[..]);
    let is_wanted =
        |path: &Path| path.iter().any(|part| part == "files") || path == Path::new(Project::MANIFEST);
    Ok(json!(overview::open(game, &Output(is_wanted), &options)?))
}

/// What was given are screenshots.
fn forms(game: Game, options: ReadOptions) -> Result<Value, Error> {
    let files = GIVEN.files()?;
    let screenshots: Vec<_> = files.iter().map(|(_, bytes)| &bytes[..]).collect();
    let mut options = options;
    options.screenshots = &screenshots;
    Ok(json!(overview::forms(&Project::open(&WORK)?, game, &Output(|_| true), &options)?))
}

fn play(request: &Request, game: Game, options: &BuildOptions) -> Result<Value, Error> {
    let files = GIVEN.files()?;
    let given = files.iter().map(|(name, bytes)| Given { name, bytes, wins: request.winners.contains(name) });
    let built = Memory::new();
    let report = front::apply_all(&Vec::from_iter(given), game, &built, options)?;
    Ok(json!({ "name": hand_over(request, built, &report)?, "report": json::report(&report) }))
}

fn pack(request: &Request, level: Level) -> Result<Value, Error> {
    let options = PackOptions::new().level(level).method(Method::try_from(request.method)?);
    let mut fit = Fit::default();
    fit.target = Target::named(&request.target).ok();
    fit.watcher = Some(&host::watch);
    let packed = fit.pack(&only_file()?, &options.favor_speed(request.favor_speed))?;
    host::write(DOWNLOAD, &packed.stream);
    Ok(packed.notes.iter().map(ToString::to_string).collect())
}

/// The output is `game`, `mod` or a patch's extension. It gives the name to save that under.
fn build(request: &Request, mut options: BuildOptions) -> Result<String, Error> {
    let project = Project::open(&WORK)?;
    let built = Memory::new();
    let (name, bytes) = match &request.output[..] {
        "game" => {
            return project.build(&built, &options).and_then(|report| hand_over(request, built, &report));
        }
        "mod" => (format!("{}-mod.zip", stem(request)), project.to_mod(&options)?),
        extension => {
            let name = format!("{}-patch.{extension}", stem(request));
            options.patch = PatchFormat::of(name.as_ref());
            (name, project.build(&Output(|_| false), &options)?.patch.unwrap_or_default())
        }
    };
    host::write(DOWNLOAD, &bytes);
    Ok(name)
}

fn stem(request: &Request) -> &str {
    match request.name.rsplit_once('.') {
        Some((stem, _)) if request.image.is_some() => stem,
        _ => &request.name,
    }
}

/// Gives the page a game under the user's own name, or in a zip if it cannot be one file.
fn hand_over(request: &Request, built: Memory, report: &Report) -> Result<String, Error> {
    let Some(image) = &request.image else {
        return one_file(built.into_files().into_iter().collect(), stem(request), false);
    };
    let (Package::Files(files) | Package::Folder(files, _)) =
        front::package(built, report, &front::writable_name(image, report), false)?;
    one_file(files.into_iter().map(|file| (file.path, file.bytes)).collect(), stem(request), true)
}

fn one_file(files: Vec<(PathBuf, Vec<u8>)>, stem: &str, may_be_bare: bool) -> Result<String, Error> {
    if let ([(path, bytes)], true) = (&files[..], may_be_bare) {
        host::write(DOWNLOAD, bytes);
        return Ok(path.file_name().unwrap_or_default().to_string_lossy().into());
    }
    let zip = Memory::new();
    files.into_iter().for_each(|(path, bytes)| zip.insert(path, bytes));
    host::write(DOWNLOAD, &zip.to_zip()?);
    Ok(format!("{stem}.zip"))
}
