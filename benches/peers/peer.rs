//! Runs the peers. Each is named by an environment variable, but for libancient, which the system has.

use crate::best_of;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// What a packer made of a set, and how long it took.
#[derive(Clone, Copy)]
pub struct Packed {
    pub bytes: usize,
    pub seconds: f64,
}

pub fn path(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(|path| fs::canonicalize(path).expect(variable));
    path.or_else(|| {
        println!("({variable} is not set.)\n");
        None
    })
}

pub fn run(command: &mut Command) {
    let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.as_ref().is_ok_and(|status| status.success()), "{command:?}: {status:?}");
}

/// A folder with each of `files` under its index, and those names.
fn lay_out(files: &[Vec<u8>]) -> (TempDir, Vec<String>) {
    let folder = TempDir::new().unwrap();
    let names: Vec<_> = (0..files.len()).map(|index| index.to_string()).collect();
    names.iter().zip(files).for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    (folder, names)
}

fn packed_bytes(folder: &Path, names: &[String]) -> usize {
    names.iter().map(|name| folder.join(format!("{name}.comp")).metadata().unwrap().len() as usize).sum()
}

/// The seconds that libancient takes in its own process.
pub fn libancient(streams: &[Vec<u8>]) -> Option<f64> {
    let (folder, names) = lay_out(streams);
    let driver = folder.path().join("driver");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/ancient.cpp");
    let built =
        Command::new("c++").args(["-O2", "-std=c++17", source, "-lancient", "-o"]).arg(&driver).output();
    if !built.is_ok_and(|built| built.status.success()) {
        println!("(libancient or a C++ compiler is not installed.)\n");
        return None;
    }
    let output = Command::new(driver).args(names).current_dir(&folder).output().unwrap();
    Some(String::from_utf8_lossy(&output.stdout).trim().parse().expect("the driver prints seconds"))
}

/// The C ProPack takes one file a process, so the time of as many runs on a tiny file is taken off.
pub fn c_propack(payloads: &[Vec<u8>]) -> Option<Packed> {
    let program = path("RNC_C_PROPACK")?;
    let measure = |payloads: &[Vec<u8>]| {
        let (folder, names) = lay_out(payloads);
        let pack = |name: &String| {
            run(Command::new(&program).args(["p", name, &format!("{name}.comp")]).current_dir(&folder))
        };
        let seconds = best_of(5, || names.iter().for_each(pack));
        Packed { bytes: packed_bytes(folder.path(), &names), seconds }
    };
    let (real, idle) = (measure(payloads), measure(&vec![vec![0; 64]; payloads.len()]));
    Some(Packed { seconds: real.seconds - idle.seconds, ..real })
}

/// sfc-comp's method 1 program takes all the files in one process.
pub fn sfc_comp(payloads: &[Vec<u8>]) -> Option<Packed> {
    let program = path("RNC_SFC_COMP")?;
    let (folder, names) = lay_out(payloads);
    let seconds = best_of(1, || run(Command::new(&program).args(&names).current_dir(&folder)));
    let written = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let outputs = written.filter(|path| path.extension().is_some());
    Some(Packed { bytes: outputs.map(|path| path.metadata().unwrap().len() as usize).sum(), seconds })
}
