//! The compiled half of `rnc_propack`. The Python half turns arguments into bytes and results into classes.

mod editor;
mod games;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rnc::game::front::json;
use rnc::game::{self, Fit, Game, Memory, ReadOptions, Reader};
use rnc::{Header, Level, Method, Named, PackOptions, UnpackOptions, Watcher};
use std::ffi::OsString;
use std::fmt::Display;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

pyo3::create_exception!(rnc_propack, RncError, PyValueError, "Any failure of this module.");
pyo3::create_exception!(rnc_propack, RncKeyError, RncError, "A stream needs a key, or another one.");
pyo3::create_exception!(rnc_propack, DoesNotFitError, RncError, "A stream is longer than its room.");

/// A smaller payload is packed before anyone could press Ctrl-C, and needs no other thread.
const QUICK: usize = 64 << 10;

fn failure(error: impl Display) -> PyErr {
    RncError::new_err(format!("{error:#}"))
}

/// The error of this module for one of the library, in `words`.
fn classified(error: &game::Error, words: String) -> PyErr {
    use game::Error::{DiskFull, KeyInDoubt, KeyNotChosen, NoRoom, Stream, TooLong, WrongKey};
    let raised = match error.causes()[0].1 {
        KeyInDoubt { .. }
        | KeyNotChosen { .. }
        | WrongKey { .. }
        | Stream(rnc::Error::KeyNeeded | rnc::Error::WrongKey { .. }) => RncKeyError::new_err(words),
        TooLong { .. } | NoRoom { .. } | DiskFull { .. } => DoesNotFitError::new_err(words),
        game::Error::Leftover { tables, .. } => {
            failure(format!("{words}. If they are chance, add this to rnc.toml:\n{tables}"))
        }
        _ => failure(words),
    };
    let with_refusals = |py: Python| {
        let refusals = py
            .import("rnc_propack._reports")?
            .call_method1("refusals_of", (json::failures(error).to_string(),))?;
        raised.value(py).setattr("refusals", refusals)
    };
    Python::attach(with_refusals).err().unwrap_or(raised)
}

fn typed(error: impl Into<game::Error>) -> PyErr {
    let error = error.into();
    classified(&error, error.to_string())
}

fn named<T: Named>(name: Option<&str>) -> PyResult<Option<T>> {
    name.map(T::named).transpose().map_err(failure)
}

fn narrow_key(key: i64) -> PyResult<u16> {
    u16::try_from(key).map_err(|_| failure("a key has 16 bits"))
}

fn reading(key: i64) -> PyResult<UnpackOptions> {
    Ok(if key == 0 { UnpackOptions::new() } else { UnpackOptions::new().key(narrow_key(key)?) })
}

/// Runs `work` on other threads and without the GIL, while this one looks out for Ctrl-C.
fn interruptible<T: Send>(py: Python, work: impl FnOnce(Watcher) -> PyResult<T> + Send) -> PyResult<T> {
    let stop = AtomicBool::new(false);
    let watcher = |_| if stop.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    py.detach(|| {
        // A pool that outlived the call would have no threads in a forked child.
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(failure)?;
        let (sender, receiver) = channel();
        let watcher = &watcher;
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(watcher))));
            loop {
                match receiver.recv_timeout(Duration::from_millis(30)) {
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| stop.store(true, Relaxed))?
                    }
                    received => return received.map_err(failure)?,
                }
            }
        })
    })
}

#[pyfunction]
fn pack(
    py: Python,
    data: &[u8],
    style: (i64, i64, String, bool),
    target: Option<&str>,
    max_size: Option<usize>,
) -> PyResult<(Vec<u8>, Vec<String>)> {
    let (method, key, level, favor_speed) = style;
    let method = [(1, Method::One), (2, Method::Two)]
        .into_iter()
        .find(|it| it.0 == method)
        .ok_or_else(|| failure("the method is 1 or 2"))?
        .1;
    let (level, target) = (Level::named(&level).map_err(failure)?, named(target)?);
    let options =
        PackOptions::new().method(method).key(narrow_key(key)?).level(level).favor_speed(favor_speed);
    let work = |watcher: Option<Watcher>| {
        let mut fit = Fit::default();
        (fit.room, fit.target, fit.watcher) = (max_size, target, watcher);
        let packed = fit.pack(data, &options).map_err(typed)?;
        Ok((packed.stream, packed.notes.iter().map(ToString::to_string).collect()))
    };
    if data.len() <= QUICK {
        py.detach(|| work(None))
    } else {
        interruptible(py, |watcher| work(Some(watcher)))
    }
}

/// With no key at all, it is recovered.
#[pyfunction]
fn unpack<'py>(
    py: Python<'py>,
    data: &[u8],
    key: Option<i64>,
    offset: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    let (stream, options) = (
        data.get(offset..).ok_or_else(|| failure("the offset is past the end"))?,
        reading(key.unwrap_or(0))?,
    );
    let payload = py.detach(|| match key {
        Some(_) => rnc::unpack_with(stream, &options).map_err(typed),
        None => Reader::new(&options)
            .open(stream)
            .and_then(|opened| opened.notes().map(|_| opened.payload))
            .map_err(typed),
    })?;
    Ok(PyBytes::new(py, &payload))
}

/// How many bytes the stream with this start takes at most, if its header tells.
#[pyfunction]
fn extent(head: &[u8]) -> Option<usize> {
    Header::parse(head).ok().map(|header| header.stream_len())
}

#[pyfunction]
fn parse_header(data: &[u8]) -> PyResult<(u8, usize, usize, u16, u16, u8, u8)> {
    let it = Header::parse(data).map_err(typed)?;
    if data.len() < it.stream_len() {
        return Err(failure(format!(
            "the stream is cut short: {} of {} bytes are there",
            data.len(),
            it.stream_len()
        )));
    }
    let ([payload_crc, packed_crc], [leeway, chunks]) =
        ([it.payload_crc, it.packed_crc], [it.leeway, it.chunk_count]);
    Ok((
        it.method as u8,
        it.payload_len,
        it.packed_len,
        payload_crc.unwrap_or(0),
        packed_crc.unwrap_or(0),
        leeway.unwrap_or(0),
        chunks.unwrap_or(0),
    ))
}

#[pyfunction]
fn info(py: Python, data: &[u8], key: i64) -> PyResult<String> {
    py.detach(|| {
        Ok(json::info(data, &Reader::new(&reading(key)?).guessing_format()).map_err(typed)?.to_string())
    })
}

/// Runs `work` on `data` as an image.
fn search<T: Send>(
    py: Python,
    data: &[u8],
    key: i64,
    flat: bool,
    work: impl FnOnce(Game, ReadOptions) -> PyResult<T> + Send,
) -> PyResult<T> {
    interruptible(py, |watcher| {
        let (files, mut options) = (Memory::new(), ReadOptions::default());
        files.insert("data", data);
        (options.unpack, options.flat, options.watcher) = (reading(key)?, flat, Some(watcher));
        work(Game::Image(&files, "data".as_ref()), options)
    })
}

#[pyfunction]
fn scan(py: Python, data: &[u8], key: i64, flat: bool) -> PyResult<String> {
    search(py, data, key, flat, |game, options| {
        let mut objects = Vec::new();
        let mut add = |_: &_, found: &_| {
            objects.push(json::found(found).to_string());
            Ok(())
        };
        game::scan(game, &options, &mut add).map_err(typed)?;
        Ok(format!("[{}]", objects.join(",")))
    })
}

#[pyfunction]
fn verify(py: Python, data: &[u8], target: Option<&str>, key: i64, flat: bool) -> PyResult<usize> {
    let target = named(target)?;
    search(py, data, key, flat, |game, mut options| {
        options.target = target;
        game::verify(game, &options).map(|report| report.streams).map_err(typed)
    })
}

#[pyfunction]
fn run_program(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| rnc::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::editor::Editor;
    #[pymodule_export]
    use super::games::{apply, build, diff, extract, grep, status};
    #[pymodule_export]
    use super::{
        DoesNotFitError, RncError, RncKeyError, extent, info, pack, parse_header, run_program, scan, unpack,
        verify,
    };
}
