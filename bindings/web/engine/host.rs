//! The files and the progress bar of the page, which `page/host.ts` provides.

use rnc::Progress;
use rnc::game::{Destination, Entry, Source};
use std::borrow::Cow;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = host)]
extern "C" {
    fn list(store: &str) -> Vec<String>;
    fn size(store: &str, path: &str) -> Option<f64>;
    fn read(store: &str, path: &str) -> Vec<u8>;
    fn progress(share: f64);
    pub fn write(path: &str, bytes: &[u8]);
}

pub struct Store(&'static str);

/// What the user opened, an extract folder, the unedited payloads, and what the user has dropped.
pub static GAME: Store = Store("game");
pub static WORK: Store = Store("work");
pub static SHIPPED: Store = Store("shipped");
pub static GIVEN: Store = Store("given");

impl Store {
    pub fn files(&self) -> io::Result<Vec<(String, Vec<u8>)>> {
        list(self.0)
            .into_iter()
            .map(|path| Ok((path.clone(), self.read(path.as_ref(), usize::MAX)?)))
            .collect()
    }
}

impl Source for Store {
    fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut entries: Vec<_> = list(self.0).into_iter().map(|path| Entry::file(path, false)).collect();
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let path = path.to_string_lossy();
        match size(self.0, &path) {
            None => Err(io::ErrorKind::NotFound.into()),
            Some(size) if size > limit as f64 => Err(io::ErrorKind::FileTooLarge.into()),
            Some(_) => Ok(read(self.0, &path)),
        }
    }
}

/// Hands the page each file that passes the test.
pub struct Output(pub fn(&Path) -> bool);

impl Destination for Output {
    fn write(&self, path: &Path, bytes: Cow<[u8]>, _is_executable: bool) -> io::Result<()> {
        if self.0(path) {
            write(&path.to_string_lossy(), &bytes);
        }
        Ok(())
    }
}

/// It never cancels, because the page does that by ending the worker.
pub fn watch(now: Progress) -> ControlFlow<()> {
    progress(now.done as f64 / now.total.max(1) as f64);
    ControlFlow::Continue(())
}
