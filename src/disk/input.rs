//! Reads one input, from a file or a pipe.

use anyhow::{Context, Result, anyhow, bail};
use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// The largest file that is read whole.
pub const IMAGE_LIMIT: usize = u32::MAX as usize;

/// Enough of a file for any header.
const HEAD: u64 = 32;

pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// Its path inside the folder where it was found. `None` if the user named it.
    pub in_folder: Option<PathBuf>,
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_stdin() { f.write_str("stdin") } else { self.path.display().fmt(f) }
    }
}

impl Input {
    pub fn named(path: &Path) -> Self {
        Self { path: path.into(), in_folder: None }
    }

    pub fn is_stdin(&self) -> bool {
        is_dash(&self.path)
    }

    /// The input from `offset` on, and its length if that is known.
    fn open(&self, offset: u64) -> Result<(Box<dyn Read>, Option<u64>)> {
        let mut pipe: Box<dyn Read> = if self.is_stdin() {
            if io::stdin().is_terminal() {
                bail!("will not read binary data from a terminal: name a file, or use a pipe");
            }
            Box::new(io::stdin())
        } else if self.path.is_dir() {
            bail!("it is a folder, and a file is needed here");
        } else {
            let mut file = File::open(&self.path).context("cannot open it")?;
            let metadata = file.metadata()?;
            if metadata.is_file() {
                if offset > 0 && offset >= metadata.len() {
                    bail!("offset {offset} is past its end: it has {} bytes", metadata.len());
                }
                file.seek(SeekFrom::Start(offset))?;
                return Ok((Box::new(file), Some(metadata.len() - offset)));
            }
            Box::new(file)
        };
        io::copy(&mut pipe.by_ref().take(offset), &mut io::sink())?;
        Ok((pipe, None))
    }

    /// Reads from `offset`. `wanted` sees the first bytes and says how many to read at most.
    pub fn read_part(&self, offset: u64, wanted: impl FnOnce(&[u8]) -> usize) -> Result<Vec<u8>> {
        let (mut reader, len) = self.open(offset)?;
        let mut bytes = Vec::new();
        reader.by_ref().take(HEAD).read_to_end(&mut bytes).context("cannot read it")?;
        let more = wanted(&bytes).saturating_sub(bytes.len());
        read_more(reader, len.map(|len| len.saturating_sub(HEAD)), more, &mut bytes)?;
        Ok(bytes)
    }

    /// Reads all of it, or refuses if it has more than `limit` bytes.
    pub fn read_whole(&self, limit: usize) -> Result<Vec<u8>> {
        let (reader, len) = self.open(0)?;
        let mut bytes = Vec::new();
        if len.is_none_or(|len| len <= limit as u64) {
            read_more(reader, len, limit.saturating_add(1), &mut bytes)?;
            if bytes.len() <= limit {
                return Ok(bytes);
            }
        }
        Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the limit of {limit} bytes"))
            .into())
    }

    pub fn read_payload(&self, limit: usize) -> Result<Vec<u8>> {
        self.read_whole(limit).map_err(|error| match error.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::FileTooLarge) => anyhow!("{error} for a payload (--max-payload raises it)"),
            _ => error,
        })
    }

    pub fn read_image(&self) -> Result<Vec<u8>> {
        self.read_whole(IMAGE_LIMIT)
    }
}

fn read_more(reader: impl Read, len: Option<u64>, most: usize, bytes: &mut Vec<u8>) -> Result<()> {
    let expected = len.map_or(0, |len| len.min(most as u64) as usize);
    bytes.try_reserve_exact(expected).context("not enough memory to read it")?;
    reader.take(most as u64).read_to_end(bytes).context("cannot read it")?;
    Ok(())
}

/// All of a file, or of stdin.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let input = Input::named(path);
    input.read_image().with_context(|| input.to_string())
}
