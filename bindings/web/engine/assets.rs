//! The jobs that show, search, save and take assets.

use crate::host::{self, GIVEN, SHIPPED, WORK};
use crate::{DOWNLOAD, one_file};
use rnc::assets::{Files, Kind, Leniency, Material, Sought, strings};
use rnc::game::Error;
use rnc::game::front::{Alphabets, Forms, Shelf, intake};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// In one asset.
const MOST_HITS: usize = 1000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Request {
    forms: Forms,
    /// The text of each `.tbl` file.
    letters: BTreeMap<String, String>,
    path: String,
    paths: Vec<String>,
    /// What follows a bank's name in that of one sprite.
    sprite: Option<String>,
    is_small: bool,
    selected: Option<String>,
    nearest: bool,
    new_palette: bool,
    sought: String,
    is_hex: bool,
}

pub fn answer(job: &str, request: &Request) -> Result<Value, Error> {
    let letters = &Alphabets::of(&request.forms, &request.letters)?;
    let now = &BTreeMap::from_iter(WORK.files()?);
    let shipped = &BTreeMap::from_iter(SHIPPED.files()?);
    let shelf = &Shelf { forms: &request.forms, letters, new_letters: letters, now, shipped };
    match job {
        "view" => shelf.with(&request.path, |material| view(&material, request.is_small)),
        "strings" => shelf.with(&request.path, |material| Ok(json!(strings::list(&material)?))),
        "parts" => {
            for path in &request.paths {
                host::write(path, &shelf.bytes(path).unwrap_or_default());
            }
            Ok(Value::Null)
        }
        "export" => export(shelf, request),
        "review" => {
            let leniency = Leniency { nearest: request.nearest, new_palette: request.new_palette };
            let review = intake::review(shelf, &GIVEN, request.selected.as_deref(), leniency)?;
            review.draft.payloads.iter().for_each(|(path, bytes)| host::write(path, bytes));
            Ok(json!(review))
        }
        "search" => search(shelf, request),
        other => unreachable!("the page has no job {other}"),
    }
}

/// A picture's pixels, a palette's colours, or any other asset's file.
fn view(material: &Material, is_small: bool) -> Result<Value, Error> {
    if material.form.has_pixels() {
        let sheet = material.sheet(is_small)?;
        host::write(DOWNLOAD, &sheet.rgba);
        return Ok(json!(sheet));
    }
    let mut colours = Vec::new();
    if material.form.kind == Some(Kind::Palette) {
        colours = material.colours();
    } else {
        host::write(DOWNLOAD, &material.export()?.into_values().next().unwrap_or_default());
    }
    Ok(json!({ "width": 0, "height": 0, "colours": colours, "sprites": [] }))
}

/// An asset that has no file for editors, or cannot be read, comes as its bytes.
fn export(shelf: &Shelf, request: &Request) -> Result<Value, Error> {
    let mut all = Vec::new();
    for path in &request.paths {
        let bytes = shelf.bytes(path)?;
        let mut files = shelf.export(path, &bytes).unwrap_or_default();
        if files.is_empty() {
            files = Files::from([(String::new(), bytes.into())]);
        }
        files.retain(|suffix, _| request.sprite.as_ref().is_none_or(|sprite| sprite == suffix));
        let name = path.trim_start_matches("files/");
        all.extend(files.into_iter().map(|(suffix, bytes)| (format!("{name}{suffix}").into(), bytes)));
    }
    let name = if let [only] = &request.paths[..] { only.rsplit('/').next() } else { None };
    Ok(one_file(all, name.unwrap_or("assets"), name.is_some())?.into())
}

/// The hits in each asset that has any. It fails only if the text can be in none.
fn search(shelf: &Shelf, request: &Request) -> Result<Value, Error> {
    let mut by_code_page = BTreeMap::new();
    let mut found = BTreeMap::new();
    for (path, form) in shelf.forms {
        let sought = by_code_page.entry(&form.code_page).or_insert_with(|| match request.is_hex {
            true => Sought::hex(&request.sought),
            false => Sought::text(&request.sought, shelf.letters.letters(path), true),
        });
        let (Ok(sought), Ok(bytes)) = (sought, shelf.bytes(path)) else { continue };
        let hit = |at: &std::ops::Range<usize>| json!({ "start": at.start, "end": at.end, "text": sought.context(&bytes, at) });
        let hits: Vec<_> = sought.hits(&bytes).iter().take(MOST_HITS).map(hit).collect();
        if !hits.is_empty() {
            found.insert(path, hits);
        }
    }
    by_code_page.into_values().min_by_key(Result::is_err).transpose()?;
    Ok(json!(found))
}
