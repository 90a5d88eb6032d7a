//! What the library tests and the command-line tests share.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod payloads;
pub mod peers;
pub mod reference;
pub mod shared;

use sha2::{Digest, Sha256};
use std::io::Write;
use std::path::{Path, PathBuf};

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Says that a test is skipped, for want of what CI must have. It writes past the test runner, which would hide that.
pub fn skip_outside_ci(missing: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{missing}, and CI=true");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: {missing}\n").as_bytes()).unwrap();
}

/// A file or folder of the shared corpus, or `None` after a skip.
pub fn shared_path(name: &str) -> Option<PathBuf> {
    let path = Some(shared::root().join(name)).filter(|path| path.exists());
    if path.is_none() {
        skip_outside_ci(&format!("../shared/corpus/{name} is not here"));
    }
    path
}

/// The rows of a list, or none after a skip. A test of the commercial Amiga streams is marked as ignored.
pub fn shared_rows(name: &str) -> Vec<shared::Row> {
    if shared_path(&format!("{name}.tsv")).is_none() {
        return Vec::new();
    }
    let rows = shared::rows(name).expect("RNC_AMIGA must name the folder of the streams in amiga.tsv");
    assert!(!rows.is_empty(), "{name}.tsv has no rows");
    rows
}
