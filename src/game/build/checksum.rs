//! Keeps a ROM's header true to its changed bytes, or says that it is not.

use crate::game::model::{Checksum, Error, Note, Report};
use crate::media::rom::Rom;

/// A ROM, as it was before it changed.
pub(crate) struct Cartridge {
    rom: Rom,
    len: usize,
    chip: Option<usize>,
    was_right: bool,
    is_to_be_fixed: bool,
}

impl Cartridge {
    pub fn read(bytes: &[u8], fix: Option<Checksum>) -> Result<Option<Self>, Error> {
        let rom = match (fix, Rom::recognise(bytes)) {
            (Some(Checksum::Of(console)), _) => Rom::of(console, bytes).map_err(Error::refused)?,
            (_, Some(rom)) => rom,
            (Some(Checksum::Auto), None) => {
                return Err(Error::refused(
                    "it has no Mega Drive, SNES, N64 or Game Boy header, so no checksum to fix",
                ));
            }
            (None, None) => return Ok(None),
        };
        let chip = rom.n64_chip(bytes);
        let was_right = fix.is_none() && chip.is_some_and(|chip| rom.has_right_checksum(bytes, chip));
        Ok(Some(Self { rom, len: bytes.len(), chip, was_right, is_to_be_fixed: fix.is_some() }))
    }

    pub fn finish(&self, bytes: &mut [u8], name: &str, report: &mut Report) -> Result<(), Error> {
        if bytes.len() < self.len {
            // Only a stream that is all of its file shortens it, so the header was chance.
            return Ok(());
        }
        if bytes.len() > self.len {
            self.rom.set_size(bytes)?;
        }
        if self.is_to_be_fixed {
            let chip = self.chip.ok_or_else(|| {
                Error::refused("its N64 boot code is of no known kind, so its checksum cannot be computed")
            })?;
            report.note(name, Note::ChecksumFixed { checksum: self.rom.fix_checksum(bytes, chip) });
        } else if self.was_right && self.chip.is_some_and(|chip| !self.rom.has_right_checksum(bytes, chip)) {
            report.note(name, Note::ChecksumBroken { console: self.rom.console });
        }
        Ok(())
    }
}
