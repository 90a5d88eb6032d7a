//! The jobs that show, search, save and take assets.

use crate::host::{self, GIVEN, SHIPPED, WORK};
use crate::{DOWNLOAD, one_file};
use rnc::assets::kinds::{Map, Palette, Records, Strings};
use rnc::assets::sheet::Sheet;
use rnc::assets::{Files, Leniency, Material, Sought};
use rnc::game::Error;
use rnc::game::front::replies::Hit;
use rnc::game::front::{Catalogue, Desk, Forms, Shelf, intake};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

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
    /// The other assets that the edit of each has changed.
    brought: BTreeMap<String, BTreeSet<String>>,
    /// A cell of records by its sheet, its row and its column, and what was typed into it.
    cell: [usize; 3],
    typed: String,
}

pub fn answer(job: &str, request: &Request) -> Result<Value, Error> {
    let Request { forms, letters, path, paths, .. } = request;
    if job == "needs" {
        return Ok(forms.iter().flat_map(|(path, form)| Catalogue::needed_by(path, form)).collect());
    }
    let [now, shipped] = [WORK.files()?, SHIPPED.files()?].map(BTreeMap::from_iter);
    let mut desk = Desk::new(forms, letters, now, shipped)?;
    match job {
        "view" => view(&desk.shelf().at_path(path)?, request.is_small),
        "strings" | "board" | "sheets" | "cell" | "letters" => {
            for_editor(job, &desk.shelf().at_path(path)?, request)
        }
        "parts" => {
            let shelf = desk.shelf();
            paths
                .iter()
                .for_each(|path| host::write(path, shelf.at_path(path).map_or(&[], |part| part.bytes)));
            Ok(Value::Null)
        }
        "tied" => Ok(desk.with_tied(paths).into()),
        "revert" => {
            desk.revert(paths, &request.brought)?.iter().for_each(|(path, bytes)| host::write(path, bytes));
            Ok(Value::Null)
        }
        "export" => export(&desk.shelf(), request),
        "review" => {
            let leniency = Leniency { nearest: request.nearest, new_palette: request.new_palette };
            let review = intake::review(&mut desk, forms, &GIVEN, request.selected.as_deref(), leniency)?;
            review.payloads.iter().for_each(|(path, bytes)| host::write(path, bytes));
            Ok(json!(review))
        }
        "search" => search(&desk.shelf(), request),
        other => unreachable!("the page has no job {other}"),
    }
}

/// An asset as one of the page's own editors needs it.
fn for_editor(job: &str, asset: &Material, request: &Request) -> Result<Value, Error> {
    let form = asset.form;
    Ok(match job {
        "strings" => json!(form.settings::<Strings>().list(asset)?),
        "board" => {
            let board = form.settings::<Map>().board(asset)?;
            host::write(DOWNLOAD, &board.rgba);
            json!(board)
        }
        "sheets" => json!(form.settings::<Records>().sheets(asset)?),
        "cell" => {
            host::write(
                DOWNLOAD,
                &form.settings::<Records>().with_cell(asset, request.cell, &request.typed)?,
            );
            Value::Null
        }
        _ => (0..=u8::MAX).map(|byte| asset.letters.escaped(&[byte])).collect(),
    })
}

/// A picture's pixels, a palette's colours, or any other asset's file.
fn view(asset: &Material, is_small: bool) -> Result<Value, Error> {
    let mut sheet = Sheet::default();
    if asset.form.has_pixels() {
        sheet = asset.sheet(is_small)?;
        host::write(DOWNLOAD, &sheet.rgba);
    } else if asset.form.is::<Palette>() {
        sheet.colours = asset.form.settings::<Palette>().read(asset.bytes);
    } else {
        host::write(DOWNLOAD, &asset.export()?.into_values().next().unwrap_or_default());
    }
    Ok(json!(sheet))
}

/// An asset that has no file for editors, or cannot be read, comes as its bytes.
fn export(shelf: &Shelf, request: &Request) -> Result<Value, Error> {
    let mut all = Vec::new();
    for path in &request.paths {
        let asset = shelf.at_path(path)?;
        let mut files = asset.export_alone().unwrap_or_default();
        if files.is_empty() {
            files = Files::from([(String::new(), asset.bytes.into())]);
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
    for (path, form) in &request.forms {
        let Ok(Material { bytes, letters, .. }) = shelf.at_path(path) else { continue };
        let sought = by_code_page.entry(form.code_page()).or_insert_with(|| match request.is_hex {
            true => Sought::hex(&request.sought),
            false => Sought::text(&request.sought, letters, true),
        });
        let Ok(sought) = sought else { continue };
        let hit = |at: &std::ops::Range<usize>| Hit {
            start: at.start,
            end: at.end,
            text: sought.context(bytes, at),
        };
        let hits: Vec<_> = sought.hits(bytes).iter().take(MOST_HITS).map(hit).collect();
        if !hits.is_empty() {
            found.insert(path, hits);
        }
    }
    by_code_page.into_values().min_by_key(Result::is_err).transpose()?;
    Ok(json!(found))
}
