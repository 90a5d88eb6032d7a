//! The lists of real streams in the shared corpus.

use crate::common::shared::Row;
use crate::common::{reference, sha256, shared_path, shared_rows};
use rayon::prelude::*;
use rnc::{Archive, Dialect, Keys, Level, Method, PackOptions, Target, UnpackOptions};

fn rows(lists: &[&str]) -> Vec<Row> {
    lists.iter().flat_map(|name| shared_rows(name)).collect()
}

const FREE_LISTS: [&str; 3] = ["steel-sky", "propack-2.14", "other-packers"];

fn reading(row: &Row) -> UnpackOptions {
    UnpackOptions::new().key(row.key.unwrap_or(0))
}

#[test]
fn every_row_unpacks_to_its_hash_or_is_reported_as_damaged() {
    assert_each_unpacks(&rows(&FREE_LISTS));
}

#[test]
fn every_row_with_a_dialect_comes_back_byte_for_byte() {
    assert_each_dialect_repacks(&rows(&FREE_LISTS));
}

#[test]
fn every_shipped_propack_stream_has_a_recipe_and_raises_no_false_alarm() {
    assert_each_has_a_recipe(&shared_rows("steel-sky"));
}

#[test]
#[ignore = "needs RNC_AMIGA"]
fn the_amiga_streams_unpack_and_come_back() {
    let rows = shared_rows("amiga");
    assert_each_unpacks(&rows);
    assert_each_dialect_repacks(&rows);
    assert_each_has_a_recipe(&rows);
}

fn assert_each_unpacks(rows: &[Row]) {
    rows.par_iter().for_each(|row| {
        let (stream, path) = (row.read(), row.path.display());
        let payload = rnc::unpack_with(&stream, &reading(row));
        if row.kind == "damaged" {
            assert!(payload.is_err() && rnc::salvage(&stream, &reading(row)).is_ok(), "{path}");
            return;
        }
        assert_eq!(payload.map(|payload| sha256(&payload)), Ok(row.payload_sha256.clone()), "{path}");
        if let Some(key) = row.key {
            assert!(
                Keys::find(&stream, &UnpackOptions::new()).unwrap().iter().any(|found| found == key),
                "{path}"
            );
        }
    });
}

#[test]
fn the_reference_decoder_reads_real_streams_too() {
    let rows = rows(&["propack-2.14", "other-packers"]);
    for row in rows.iter().filter(|row| row.kind == "plain" || row.kind == "keyed") {
        let decoded = reference::decode(&row.read(), row.key.unwrap_or(0)).unwrap();
        assert_eq!(sha256(&decoded.payload), row.payload_sha256, "{}", row.path.display());
    }
}

fn assert_each_dialect_repacks(rows: &[Row]) {
    rows.par_iter().filter(|row| !row.dialect.is_empty()).for_each(|row| {
        let stream = row.read();
        let header = rnc::Header::parse(&stream).unwrap();
        let dialect = match row.dialect.as_str() {
            "standard" => Dialect::Standard,
            "first-longest" => Dialect::FirstLongest,
            "whole-word" => Dialect::WholeWord,
            other => panic!("unknown dialect {other}"),
        };
        let options = PackOptions::new().level(Level::ProPack).dialect(dialect).window(row.window.unwrap());
        let options = options.method(header.method).key(row.key.unwrap_or(0)).lock(header.locked);
        let repacked = rnc::pack(&rnc::unpack_with(&stream, &reading(row)).unwrap(), &options).unwrap();
        assert!(repacked == stream[..header.stream_len()], "{}", row.path.display());
    });
}

fn assert_each_has_a_recipe(rows: &[Row]) {
    rows.par_iter().filter(|row| row.kind == "plain" || row.kind == "keyed").for_each(|row| {
        let (stream, path) = (row.read(), row.path.display());
        assert_eq!(rnc::recipe(&stream, &reading(row)).unwrap().difference, None, "{path}");
        for target in [Target::Motorola68000, Target::Intel8086] {
            assert_eq!(rnc::hazards(&stream, &reading(row), Some(target)), Ok(Vec::new()), "{path}");
        }
    });
}

#[test]
#[ignore = "needs RNC_AMIGA"]
fn the_old_formats_come_back_byte_for_byte() {
    let rows: Vec<_> = rows(&["amiga"]).into_iter().filter(|row| row.kind == "old").collect();
    let is_same = |row: &&Row| {
        let stream = row.read();
        let recipe = rnc::recipe(&stream, &UnpackOptions::new()).unwrap();
        recipe.level == Level::ProPack
            && stream.starts_with(&rnc::pack(&rnc::unpack(&stream).unwrap(), &recipe.pack_options()).unwrap())
    };
    assert!(100 * rows.par_iter().filter(is_same).count() >= 95 * rows.len());
}

/// Our total for every `step`th stream, as a share of what sfc-comp reaches.
fn against_sfc_comp(list: &str, method: Method, level: Level, step: usize) -> Option<f64> {
    let mut rows = shared_rows(list);
    rows.retain(|row| row.method == method as u8 && row.kind == "plain" && row.sfc_comp_bytes.is_some());
    let options = PackOptions::new().method(method).level(level);
    let size = |row: &Row| rnc::pack(&rnc::unpack(&row.read()).unwrap(), &options).unwrap().len();
    let ours: usize = rows.par_iter().step_by(step).map(size).sum();
    let theirs: usize = rows.iter().step_by(step).filter_map(|row| row.sfc_comp_bytes).sum();
    (theirs > 0).then(|| ours as f64 / theirs as f64)
}

#[test]
fn the_levels_keep_their_sizes() {
    let shipped = 7_263_482.0 / 6_813_263.0;
    let cases = [
        ("steel-sky", Method::One, Level::Fast, 1, shipped),
        ("steel-sky", Method::One, Level::Normal, 1, 1.0),
        ("steel-sky", Method::One, Level::Max, 50, 0.992),
    ];
    for (list, method, level, step, most) in cases {
        let share = against_sfc_comp(list, method, level, step);
        assert!(share.is_none_or(|share| share <= most), "{list} at {level:?}: {share:?}");
    }
}

#[test]
#[ignore = "needs RNC_AMIGA"]
fn fast_is_no_larger_than_what_the_amiga_games_shipped() {
    let rows = shared_rows("amiga");
    for method in [Method::One, Method::Two] {
        let options = PackOptions::new().method(method).level(Level::Fast);
        let growth = |row: &Row| {
            let shipped = row.read();
            let ours = rnc::pack(&rnc::unpack(&shipped).unwrap(), &options).unwrap();
            ours.len() as i64 - rnc::Header::parse(&shipped).unwrap().stream_len() as i64
        };
        let rows = rows.par_iter().filter(|row| row.kind == "plain" && row.method == method as u8);
        assert!(rows.map(growth).sum::<i64>() <= 0, "{method:?}");
    }
}

#[test]
#[ignore = "needs RNC_AMIGA"]
fn method_2_keeps_its_size() {
    assert!(against_sfc_comp("amiga", Method::Two, Level::Normal, 1).unwrap() <= 1.0005);
}

#[test]
fn the_archive_lists_its_members() {
    let Some(path) = shared_path("propack-2.14/archive.rnca") else { return };
    let bytes = std::fs::read(path).unwrap();
    let archive = Archive::parse(&bytes).unwrap();
    let members = archive.members().iter();
    let mut found: Vec<_> =
        members.map(|it| (&*it.path, rnc::unpack(&bytes[it.offset..]).unwrap().len())).collect();
    found.sort();
    assert_eq!(found, [(r"GFX\TILES.DAT", 8000), ("NOISE.DAT", 1500), ("TEXT.DAT", 5000)]);
    assert!(bytes.starts_with(&archive.relocated(|offset| offset as u32)));
}
