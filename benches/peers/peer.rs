//! Runs the peers. Each is named by an environment variable, but for the libraries that the system has.

use crate::timing::seconds;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub fn path(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(|path| fs::canonicalize(path).expect(variable));
    if path.is_none() {
        println!("({variable} is not set.)\n");
    }
    path
}

pub fn run(command: &mut Command) {
    let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.as_ref().is_ok_and(|status| status.success()), "{command:?}: {status:?}");
}

/// A peer, and a folder with its inputs under their numbers. The times of one that is missing are NaN.
pub struct Peer {
    program: Option<PathBuf>,
    folder: TempDir,
    names: Vec<String>,
}

impl Peer {
    pub fn new(program: Option<PathBuf>, inputs: &[Vec<u8>]) -> Self {
        let folder = TempDir::new().unwrap();
        let names: Vec<_> = (0..inputs.len()).map(|index| index.to_string()).collect();
        names
            .iter()
            .zip(inputs)
            .for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        Self { program, folder, names }
    }

    /// A library, with the driver of its name that lies beside this file.
    pub fn library(name: &str, inputs: &[Vec<u8>]) -> Self {
        let mut peer = Self::new(None, inputs);
        let driver = peer.folder.path().join("driver");
        let source = format!("{}/benches/peers/{name}.cpp", env!("CARGO_MANIFEST_DIR"));
        let flags = ["-O2", "-std=c++17", &source, &format!("-l{name}"), "-o"];
        match Command::new("c++").args(flags).arg(&driver).output() {
            Ok(built) if built.status.success() => peer.program = Some(driver),
            _ => println!("(lib{name} or a C++ compiler is not installed.)\n"),
        }
        peer
    }

    fn command(&self) -> Option<Command> {
        let mut command = Command::new(self.program.as_ref()?);
        command.current_dir(&self.folder);
        Some(command)
    }

    /// The seconds that a driver says it took.
    pub fn own_seconds(&self, arguments: &[&str]) -> f64 {
        let Some(mut command) = self.command() else { return f64::NAN };
        let output = command.args(arguments).args(&self.names).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim().parse().expect("the driver prints seconds")
    }

    /// The C ProPack takes one file a process.
    pub fn seconds_to_pack_each(&self) -> f64 {
        if self.program.is_none() {
            return f64::NAN;
        }
        let pack = |name: &String| run(self.command().unwrap().args(["p", name, &format!("{name}.comp")]));
        seconds(|| self.names.iter().for_each(pack))
    }

    /// sfc-comp takes all the files in one process.
    pub fn seconds_to_pack_all(&self) -> f64 {
        self.command().map_or(f64::NAN, |mut command| seconds(|| run(command.args(&self.names))))
    }

    pub fn packed_bytes(&self) -> usize {
        let files = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
        let outputs = files.filter(|path| path.extension().is_some());
        outputs.map(|path| path.metadata().unwrap().len() as usize).sum()
    }
}
