//! The lists of real streams in `../shared/corpus`, which tests and benchmarks both read.

use std::path::{Path, PathBuf};

/// One line of a list.
pub struct Row {
    pub path: PathBuf,
    /// `plain`, `keyed`, `old` or `damaged`.
    pub kind: String,
    pub method: u8,
    pub key: Option<u16>,
    /// Empty if no ProPack settings are known.
    pub dialect: String,
    pub window: Option<usize>,
    pub sfc_comp_bytes: Option<usize>,
    pub payload_sha256: String,
}

impl Row {
    pub fn read(&self) -> Vec<u8> {
        std::fs::read(&self.path).unwrap_or_else(|error| panic!("{}: {error}", self.path.display()))
    }
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus")
}

/// The rows of `NAME.tsv`, if it and its streams are here. Those of `amiga` are in the folder `RNC_AMIGA`.
pub fn rows(name: &str) -> Option<Vec<Row>> {
    let folder = if name == "amiga" { std::env::var_os("RNC_AMIGA")?.into() } else { root() };
    let list = std::fs::read_to_string(root().join(format!("{name}.tsv"))).ok()?;
    let row = |line: &str| {
        let fields: Vec<_> = line.split('\t').collect();
        Row {
            path: folder.join(fields[0]),
            kind: fields[1].into(),
            method: fields[2].parse().unwrap_or(0),
            key: u16::from_str_radix(fields[3].trim_start_matches("0x"), 16).ok(),
            dialect: fields[4].into(),
            window: fields[5].parse().ok(),
            sfc_comp_bytes: fields[8].parse().ok(),
            payload_sha256: fields[9].into(),
        }
    };
    Some(list.lines().skip(1).map(row).collect())
}
