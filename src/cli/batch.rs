//! Runs one job for each input on all cores, and prints what they say in the inputs' order.

use crate::cli::report::{self, Line, lock};
use crate::disk::temporary::clean_up_on_interrupt;
use crate::game::Note;
use crate::{Progress, Watcher};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::ControlFlow;
use std::sync::Mutex;

/// What one job has to say. Its messages start with the job's name.
pub struct Log {
    name: String,
    lines: Vec<Line>,
}

impl Log {
    pub fn new(name: impl Display) -> Self {
        Self { name: name.to_string(), lines: Vec::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn result(&mut self, text: impl Display) {
        self.lines.push(Line::Result(text.to_string()));
    }

    pub fn json(&mut self, value: serde_json::Value) {
        self.lines.push(Line::Json(value));
    }

    pub fn note(&mut self, text: impl Display) {
        self.lines.push(Line::Note(format!("{}: {text}", self.name)));
    }

    pub fn warn(&mut self, text: impl Display) {
        self.lines.push(Line::Warning(format!("{}: {text}", self.name)));
    }

    pub fn tell(&mut self, note: &Note) {
        self.lines.push(crate::cli::words::line(&self.name, note));
    }

    pub fn error(&mut self, error: anyhow::Error) {
        self.lines.push(Line::Error(error.context(self.name.clone())));
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
    }

    /// Runs a part of the job under a name of its own. Its failure does not stop the job.
    pub fn part<T>(&mut self, name: impl Display, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let mut log = Self::new(name);
        let outcome = work(&mut log).map_err(|error| log.error(error)).ok();
        self.append(log);
        outcome
    }

    pub fn print(self) -> Result<()> {
        self.lines.into_iter().try_for_each(Line::print)
    }
}

/// Returns the results of the jobs that did not fail. It fails itself only if it cannot print.
pub fn run<I: Display + Sync, T: Send>(
    items: &[I],
    work: impl Fn(&I, &mut Log) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let job = |item: &I| {
        let mut log = Log::new("");
        (log.part(item, |log| work(item, log)), log)
    };
    if let [item] = items {
        // Makefiles call us once for each file, and would pay for starting threads each time.
        let (outcome, log) = job(item);
        return log.print().map(|()| Vec::from_iter(outcome));
    }

    clean_up_on_interrupt();
    let bar = progress_bar(items.len());
    let state = Mutex::new((0, BTreeMap::new(), Vec::new()));
    items.iter().enumerate().par_bridge().try_for_each(|(index, item)| {
        let done = job(item);
        bar.inc(1);
        let (next, waiting, results) = &mut *lock(&state);
        waiting.insert(index, done);
        while let Some((outcome, log)) = waiting.remove(next) {
            *next += 1;
            results.extend(outcome);
            if !log.lines.is_empty() {
                bar.suspend(|| log.print().and_then(|()| report::flush()))?;
            }
        }
        anyhow::Ok(())
    })?;
    Ok(std::mem::take(&mut lock(&state).2))
}

/// A bar that shows only on a terminal, and goes when it is dropped.
fn progress_bar(len: usize) -> ProgressBar {
    if report::is_quiet() {
        return ProgressBar::hidden();
    }
    let style =
        ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left").expect("the template is valid");
    ProgressBar::new(len as u64).with_style(style)
}

/// Runs `work` with a watcher that shows its progress on a terminal.
pub fn watched<T>(work: impl FnOnce(Option<Watcher>) -> T) -> T {
    let bar = progress_bar(0)
        .with_style(ProgressStyle::with_template("{wide_bar} {percent}%").expect("the template is valid"));
    let watcher = |Progress { done, total, .. }| {
        bar.set_length(total);
        bar.set_position(done);
        ControlFlow::Continue(())
    };
    let result = work((!bar.is_hidden()).then_some(&watcher));
    bar.finish_and_clear();
    result
}
