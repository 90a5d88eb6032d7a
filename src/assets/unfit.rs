use super::image::Rgb;

/// Why a payload or a file cannot be converted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("the colour #{:02x}{:02x}{:02x} at {x}, {y} is not in its palette", colour[0], colour[1], colour[2])]
    Colour { colour: Rgb, x: usize, y: usize },
    #[error("the tile at {x}, {y} has colours of several palettes, and a cell can choose only one")]
    MixedPalettes { x: usize, y: usize },
    #[error("it has letters beyond ASCII, and the game's code page is not known")]
    CodePage,
    /// Why a picture cannot bring its own colours.
    #[error("{0}")]
    PaletteStays(String),
    /// The fault of one of an asset's files, by what follows the asset's name.
    #[error("{fault}")]
    InFile { suffix: String, fault: Box<Unfit> },
    #[error("{0}")]
    Other(String),
    #[error("{}", .0.iter().map(Unfit::to_string).collect::<Vec<_>>().join("; "))]
    Several(Vec<Unfit>),
}

pub(super) fn unfit(reason: impl ToString) -> Unfit {
    Unfit::Other(reason.to_string())
}

impl Unfit {
    /// Fails with all of `faults`, if there are any.
    pub(super) fn unless_any(mut faults: Vec<Self>) -> Result<(), Self> {
        faults.dedup();
        match faults.len() {
            0 => Ok(()),
            1 => Err(faults.remove(0)),
            _ => Err(Self::Several(faults)),
        }
    }
}
