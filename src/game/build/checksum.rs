//! Keeps a ROM's header true to its changed bytes.

use crate::game::model::{Checksum, Error, Note, Report};
use crate::media::rom::Rom;

/// A ROM, as it was before it changed.
#[derive(Clone, Copy)]
pub(super) struct Cartridge {
    rom: Rom,
    len: usize,
    chip: Option<usize>,
    care: Care,
}

#[derive(Clone, Copy, PartialEq)]
enum Care {
    /// Its checksum was wrong, or the user wants it left alone.
    Leave,
    /// It was right, and stays so.
    Keep,
    /// The user asked for it to be corrected.
    Fix,
}

impl Cartridge {
    pub fn read(bytes: &[u8], wish: Option<Checksum>) -> Result<Option<Self>, Error> {
        let rom = match (wish, Rom::recognise(bytes)) {
            (Some(Checksum::Of(console)), _) => Rom::of(console, bytes).map_err(Error::refused)?,
            (_, Some(rom)) => rom,
            (Some(Checksum::Auto), None) => {
                let reason = "it has no Mega Drive, SNES, N64, Game Boy or Master System header, so no checksum to fix";
                return Err(Error::refused(reason));
            }
            (_, None) => return Ok(None),
        };
        let chip = rom.n64_chip(bytes);
        let care = match wish {
            None if chip.is_some_and(|chip| rom.has_right_checksum(bytes, chip)) => Care::Keep,
            None | Some(Checksum::Untouched) => Care::Leave,
            Some(_) => Care::Fix,
        };
        Ok(Some(Self { rom, len: bytes.len(), chip, care }))
    }

    pub fn finish(&self, bytes: &mut [u8], name: &str, report: &mut Report) -> Result<(), Error> {
        if bytes.len() < self.len {
            // Only a stream that is all of its file shortens it, so the header was chance.
            return Ok(());
        }
        if bytes.len() > self.len {
            self.rom.set_size(bytes)?;
        }
        if self.care == Care::Leave {
            return Ok(());
        }
        let unknown =
            || Error::refused("its N64 boot code is of no known kind, so its checksum cannot be computed");
        let chip = self.chip.ok_or_else(unknown)?;
        if self.care == Care::Fix || !self.rom.has_right_checksum(bytes, chip) {
            report.note(name, Note::ChecksumFixed { checksum: self.rom.fix_checksum(bytes, chip) });
        }
        Ok(())
    }
}
