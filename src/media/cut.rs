//! Floppies whose end is missing. They open as if it were blank, so the files that are left keep their names.

use super::rom::Rom;
use super::{Effects, Form, Refusal, amiga, fat};
use std::borrow::Cow;

struct Cut {
    len: usize,
    missing: usize,
}

pub(super) fn open(bytes: &mut Cow<[u8]>) -> Option<Box<dyn Form>> {
    let (len, stated) = (bytes.len(), amiga::stated_len(bytes).or_else(|| fat::stated_len(bytes))?);
    let missing = stated.checked_sub(len).filter(|&missing| missing > 0)?;
    bytes.to_mut().resize(stated, 0);
    Some(Box::new(Cut { len, missing }))
}

/// How many bytes a ROM or an Amiga disk seems to lack. Headers are often wrong, so this only explains why nothing
/// was found in one.
pub(crate) fn likely_missing(bytes: &[u8]) -> Option<usize> {
    let stated =
        Rom::recognise(bytes).map(|rom| rom.stated_len(bytes)).or_else(|| amiga::len_by_boot_block(bytes))?;
    (stated > bytes.len()).then(|| stated - bytes.len())
}

impl Form for Cut {
    fn name(&self) -> &'static str {
        "cut image"
    }

    fn outer(&self, inner: usize) -> usize {
        inner
    }

    fn inner(&self, outer: usize) -> Option<usize> {
        Some(outer)
    }

    fn can_grow(&self) -> bool {
        false
    }

    fn missing(&self, _plain: usize) -> usize {
        self.missing
    }

    fn close(&self, plain: &mut Vec<u8>, _: &Effects) -> Result<(), Refusal> {
        match plain.drain(self.len..).all(|byte| byte == 0) {
            true => Ok(()),
            false => Err(Refusal::Because("the change would lie in the part of the image that is cut off")),
        }
    }
}
