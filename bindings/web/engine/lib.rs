//! Runs one job of the page. `page/protocol.ts` has the shapes of the requests and the replies.

mod host;
mod sample;

use host::{GAME, GIVEN, Output, SHIPPED, WORK};
use rnc::assets::{Form, text::CODE_PAGES};
use rnc::game::front::{self, Given, Package, json, overview, shelf::Shelf, status::status};
use rnc::game::{
    self, BuildOptions, Error, Fit, Game, Memory, PatchFormat, Project, ReadOptions, Reader, Report,
};
use rnc::{Level, Method, Named, PackOptions, Target, UnpackOptions};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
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
    name: String,
    output: String,
    level: String,
    method: u8,
    target: String,
    favor_speed: bool,
    winners: Vec<String>,
    decisions: Value,
    text: String,
    is_hex: bool,
    forms: BTreeMap<String, Form>,
    path: String,
    paths: Vec<String>,
    is_small: bool,
    selected: Option<String>,
    nearest: bool,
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
    let (mut reading, mut building) = (ReadOptions::default(), BuildOptions::default());
    reading.watcher = Some(&host::watch);
    (reading.max_total, building.watcher) = (MAX_TOTAL, reading.watcher);
    (building.level, building.original, building.all_files) =
        (Level::named(&request.level).unwrap_or_default(), Some(game), true);
    let shelf = Shelf { forms: &request.forms, payloads: &WORK, shipped: &SHIPPED };
    let only_file = || Ok::<_, Error>(GAME.files()?.pop().unwrap_or_default().1);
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
        "scan" => {
            let mut found = Vec::new();
            let report = game::scan(game, &reading, &mut |file, one| {
                let mut object = json::found(one);
                (object["file"], object["failure"]) =
                    (json!(file), json!(one.failure.as_ref().map(ToString::to_string)));
                found.push(object);
                Ok(())
            })?;
            json!({ "found": found, "report": json::report(&report) })
        }
        "open" => {
            let zip = GIVEN.files()?.pop();
            (reading.decisions, reading.with_mod) =
                (request.decisions.as_str(), zip.as_ref().map(|it| &it.1[..]));
            let is_wanted =
                |path: &Path| path.iter().any(|part| part == "files") || path == Path::new(Project::MANIFEST);
            overview::open(game, &Output(is_wanted), &reading)?
        }
        "status" => {
            let status = status(&Project::open(&WORK)?, &building, true)?;
            let failures = status.outcome.as_ref().err().map_or(json!([]), json::failures);
            json!({ "lines": status.lines, "report": status.outcome.ok().as_ref().map(json::report), "failures": failures })
        }
        "build" => build(request, building)?.into(),
        "play" => {
            let (files, built) = (GIVEN.files()?, Memory::new());
            let given =
                files.iter().map(|(name, bytes)| Given { name, bytes, wins: request.winners.contains(name) });
            let report = front::apply_all(&Vec::from_iter(given), game, &built, &building)?;
            json!({ "name": hand_over(request, built, &report)?, "report": json::report(&report) })
        }
        "facts" => json::info(&only_file()?, &Reader::new(&UnpackOptions::new()).guessing_format())?,
        "pack" => {
            let options = PackOptions::new().level(building.level).method(Method::try_from(request.method)?);
            let mut fit = Fit::default();
            (fit.target, fit.watcher) = (Target::named(&request.target).ok(), reading.watcher);
            let packed = fit.pack(&only_file()?, &options.favor_speed(request.favor_speed))?;
            host::write(DOWNLOAD, &packed.stream);
            packed.notes.iter().map(ToString::to_string).collect()
        }
        "toToml" => overview::to_toml(request.decisions.clone())?.into(),
        "fromToml" => overview::from_toml(&request.text)?,
        "view" => {
            let ([width, height], colours, bytes) = shelf.view(&request.path, request.is_small)?;
            host::write(DOWNLOAD, &bytes);
            json!({ "width": width, "height": height, "colours": colours })
        }
        "export" => {
            let files = shelf.export(&request.paths)?.into_iter().map(|(name, bytes)| (name.into(), bytes));
            let name = if let [only] = &request.paths[..] { only.rsplit('/').next() } else { None };
            one_file(files.collect(), name.unwrap_or("assets"), name.is_some())?.into()
        }
        "review" => {
            let edits = Memory::new();
            let (offers, others) =
                shelf.review(&GIVEN, request.selected.as_deref(), request.nearest, &edits)?;
            edits.into_files().iter().for_each(|(path, bytes)| host::write(&path.to_string_lossy(), bytes));
            json!({ "offers": offers, "others": others })
        }
        "search" => shelf.search(&request.text, request.is_hex)?,
        other => unreachable!("the page has no job {other}"),
    })
}

/// The output is `game`, `mod` or a patch's extension. It gives the name to save that under.
fn build(request: &Request, mut options: BuildOptions) -> Result<String, Error> {
    let (project, built) = (Project::open(&WORK)?, Memory::new());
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
    request.name.rsplit_once('.').filter(|_| request.image.is_some()).map_or(&request.name, |it| it.0)
}

/// Gives the page a game under the user's own name, or in a zip if it cannot be one file.
fn hand_over(request: &Request, built: Memory, report: &Report) -> Result<String, Error> {
    let Some(image) = &request.image else {
        return one_file(built.into_files().into_iter().collect(), stem(request), false);
    };
    let files = match front::package(built, report, &front::writable_name(image, report), false)? {
        Package::Files(files) => files.into_iter().map(|(path, bytes, _)| (path, bytes)).collect(),
        Package::Folder(files) => files,
    };
    one_file(files, stem(request), true)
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
