//! All that reaches the terminal. Results go to stdout and messages to stderr, and names stay plain text.

pub(crate) use crate::disk::usage;
pub(crate) use crate::game::lock;
pub(crate) use crate::names::count;
use anyhow::{Context, Result};
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

static QUIET: AtomicBool = AtomicBool::new(false);
static DATA_ON_STDOUT: AtomicBool = AtomicBool::new(false);
static FAILED: AtomicBool = AtomicBool::new(false);

/// A scan can print millions of lines, so they are not written one by one.
static STDOUT: LazyLock<Mutex<BufWriter<Stdout>>> =
    LazyLock::new(|| Mutex::new(BufWriter::new(io::stdout())));

/// Failures that are each printed on a line of their own, and then text to copy.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct Several(pub Vec<String>, pub String);

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Relaxed);
}

/// From now on results are printed as messages, so that they do not mix with binary output.
pub fn keep_stdout_for_data() {
    DATA_ON_STDOUT.store(true, Relaxed);
}

pub fn is_quiet() -> bool {
    QUIET.load(Relaxed)
}

pub fn has_failed() -> bool {
    FAILED.load(Relaxed)
}

/// Spells out what a terminal would obey, or would use to reorder a line.
fn escape<E: Display>(text: &str, spell: impl Fn(char) -> E) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => escaped += &spell(c).to_string(),
            false => escaped.push(c),
        }
    }
    escaped
}

/// One thing to print.
pub enum Line {
    Result(String),
    Json(serde_json::Value),
    Note(String),
    Warning(String),
    Error(anyhow::Error),
}

impl Line {
    pub fn print(self) -> Result<()> {
        match self {
            Self::Result(text) => return result(text),
            Self::Json(value) => return json(&value),
            Self::Note(text) => note(text),
            Self::Warning(text) => warn(text),
            Self::Error(failure) => error(&failure),
        }
        Ok(())
    }
}

pub fn bytes(bytes: &[u8]) -> Result<()> {
    lock(&STDOUT).write_all(bytes).context("cannot write to stdout")
}

pub fn flush() -> Result<()> {
    lock(&STDOUT).flush().context("cannot write to stdout")
}

pub fn result(text: impl Display) -> Result<()> {
    if DATA_ON_STDOUT.load(Relaxed) {
        note(text);
        return Ok(());
    }
    bytes((escape(&text.to_string(), char::escape_default) + "\n").as_bytes())
}

pub fn json(value: &serde_json::Value) -> Result<()> {
    bytes((escape(&value.to_string(), |c| format!("\\u{:04x}", u32::from(c))) + "\n").as_bytes())
}

/// A line for each item: its JSON, or its words.
pub fn each<T: serde::Serialize>(items: &[T], as_json: bool, words: impl Fn(&T) -> String) -> Result<()> {
    items
        .iter()
        .try_for_each(|item| if as_json { json(&serde_json::to_value(item)?) } else { result(words(item)) })
}

fn message(text: &str) {
    // A failure of stdout shows at the last flush, and one of stderr cannot be shown.
    let _ = flush();
    let _ = io::stderr().write_all((escape(text, char::escape_default) + "\n").as_bytes());
}

pub fn note(text: impl Display) {
    if !is_quiet() {
        message(&text.to_string());
    }
}

pub fn warn(text: impl Display) {
    if !is_quiet() {
        message(&format!("warning: {text}"));
    }
}

/// Prints the error, and makes the exit status 1.
pub fn error(error: &anyhow::Error) {
    FAILED.store(true, Relaxed);
    // A reader such as `head` that has seen enough needs no message.
    let closed =
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
    match error.downcast_ref() {
        _ if closed => {}
        Some(Several(lines, text)) => lines
            .iter()
            .map(|line| format!("error: {line}"))
            .chain(text.lines().map(String::from))
            .for_each(|line| message(&line)),
        None if error.is::<crate::disk::Exists>() => {
            message(&format!("error: {error:#}: add -f to overwrite it"))
        }
        None => message(&format!("error: {error:#}")),
    }
}

/// `part` as a percentage of `whole`.
pub fn percent(part: usize, whole: usize) -> String {
    if whole == 0 { "-".into() } else { format!("{:.1}%", 100.0 * part as f64 / whole as f64) }
}
