//! A temporary folder to run `rnc` in.

use crate::common::payloads::{noise, text};
use rnc::{Level, PackOptions};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use walkdir::WalkDir;

pub const RNC: &str = env!("CARGO_BIN_EXE_rnc");

pub fn words() -> Vec<u8> {
    text(1, 6000)
}

/// As the games shipped it, which leaves our levels some room.
pub fn shipped(payload: &[u8], options: PackOptions) -> Vec<u8> {
    rnc::pack(payload, &options.level(Level::ProPack)).unwrap()
}

/// A Mega Drive ROM of 16 KiB with [`words`] at 0x1000, and 0xFF behind it.
pub fn rom() -> Vec<u8> {
    let mut rom = [noise(1, 0x1000, 256), shipped(&words(), PackOptions::new())].concat();
    rom[0x100..0x110].copy_from_slice(b"SEGA MEGA DRIVE ");
    rom.resize(0x4000, 0xFF);
    rom
}

/// [`words`] with a small edit.
pub fn edited() -> Vec<u8> {
    [b"EDITED", &words()[6..]].concat()
}

/// Each file's bytes by its relative path, and each folder with none.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    // The cache of an extract folder depends on the clock.
    let entries =
        WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|it| it.file_name() != ".rnc-cache");
    let entries = entries.map(Result::unwrap);
    entries.map(|it| (it.path().strip_prefix(folder).unwrap().into(), fs::read(it.path()).ok())).collect()
}

pub fn answers(refusal: &str, kind: &str) -> String {
    let lines: Vec<_> = refusal.lines().map(|line| line.strip_prefix("#   ")).collect();
    let tables = lines.split(Option::is_none).filter(|table| table.first() == Some(&Some(kind)));
    tables.flatten().flatten().map(|line| format!("{line}\n")).collect()
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let Self { stdout, stderr } = &self;
        assert!(stdout.contains(text) || stderr.contains(text), "no {text:?} in:\n{stdout}{stderr}");
        self
    }

    /// The answers of one kind that a refusal offers, as a user would take them into `rnc.toml`.
    pub fn answers(&self, kind: &str) -> String {
        answers(&self.stderr, kind)
    }

    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let sandbox = Self::new();
        files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
        sandbox
    }

    /// With the files of `tests/data/cases`.
    pub fn with_cases() -> Self {
        let sandbox = Self::new();
        sandbox.copy_in(&crate::common::project("tests/data/cases"), "");
        sandbox
    }

    pub fn manifest(&self, folder: &str) -> Value {
        serde_json::from_slice(&self.read(format!("{folder}/rnc-manifest.json"))).unwrap()
    }

    /// Runs another program, which must succeed, and returns its stdout.
    #[track_caller]
    pub fn tool_bytes(&self, line: &str) -> Vec<u8> {
        let mut words = line.split_whitespace();
        let output = assert_cmd::Command::new(words.next().unwrap())
            .args(words)
            .current_dir(&self.0)
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        output.stdout
    }

    #[track_caller]
    pub fn tool(&self, line: &str) -> String {
        String::from_utf8_lossy(&self.tool_bytes(line)).into()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn append(&self, name: &str, text: impl AsRef<str>) {
        self.write(name, self.text(name) + text.as_ref());
    }

    /// The one file in a folder that has this extension.
    #[track_caller]
    pub fn only_file(&self, folder: &str, extension: &str) -> PathBuf {
        let mut paths: Vec<_> = tree(&self.path(folder)).into_keys().collect();
        paths.retain(|path| path.extension().is_some_and(|own| own == extension));
        assert_eq!(paths.len(), 1, "{paths:?}");
        Path::new(folder).join(&paths[0])
    }

    #[track_caller]
    pub fn assert_has(&self, name: &str, bytes: &[u8]) {
        assert!(self.read(name) == bytes, "{name} has other bytes");
    }

    pub fn copy_in(&self, folder: &Path, name: &str) {
        for (path, bytes) in tree(folder) {
            bytes.into_iter().for_each(|bytes| self.write(Path::new(name).join(&path), bytes));
        }
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_slice(&self.read(name)).unwrap();
        edit(&mut value);
        self.write(name, value.to_string());
    }

    pub fn command(&self, arguments: &str) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(RNC);
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &str) -> Printed {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "rnc {arguments}\n{stdout}{stderr}");
        Printed { stdout, stderr }
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Printed {
        self.exits(0, arguments)
    }

    /// The command must exit 1, and leave every file as it was.
    #[track_caller]
    pub fn refuses(&self, arguments: &str) -> Printed {
        let before = tree(self.0.path());
        let printed = self.exits(1, arguments);
        assert!(tree(self.0.path()) == before, "rnc {arguments} changed files");
        printed
    }
}
