//! Bytes that are not converted. A copy of them may have an extension that a player opens.

use super::{AssetKind, Convert, one_file, only_file};
use crate::assets::wav::Wav;
use crate::assets::{Files, Leniency, Material, Taken, Unfit};

settings!(Bytes { extension: String });

impl AssetKind for Bytes {
    const NAME: &str = "bytes";
    const FILE: &str = "file of its own kind of bytes";
}

impl Convert for Bytes {
    fn extension(&self) -> Option<&str> {
        let is_plain = |extension: &&str| {
            extension.len() <= 8 && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        self.extension.as_deref().filter(is_plain)
    }

    fn export(&self, asset: &Material) -> Result<Files, Unfit> {
        Ok(self.extension().map(|extension| one_file(extension, asset.bytes)).unwrap_or_default())
    }

    fn take_back(&self, asset: &Material, files: &Files, _: Leniency) -> Result<Taken, Unfit> {
        let file = only_file(files);
        // The game's own WAV files may be compressed, so only one that we can read is checked.
        if self.extension() == Some("wav")
            && file != asset.bytes
            && (Wav::read(file).is_ok() || !file.starts_with(b"RIFF"))
        {
            Wav::read_whole(file)?;
        }
        Ok(Taken::of(self.changes(asset, file)))
    }
}
