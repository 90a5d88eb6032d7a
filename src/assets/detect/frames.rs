//! Which bytes of a payload may be its pixels, and the palette that may lie beside those.

use super::palettes::{Neighbours, looks_like_palette};
use crate::assets::{Colours, PalettePlace};
use std::ops::Range;

/// The most bytes that a screen has beside its pixels.
const LARGEST_MARGIN: usize = 1100;

/// One plane of a screen that is 320 x 200 or 320 x 256.
const PLANES: [usize; 2] = [8000, 10_240];

/// The lengths that a header may have.
const HEADERS: [usize; 6] = [0, 2, 4, 6, 8, 12];

/// Why some bytes may be no pixels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Margin {
    /// They are so many colours.
    Palette(usize),
    None,
    /// A screen's length is left.
    OfScreen,
    /// That holds only if they have the picture's size.
    Header,
}

pub(super) struct Frame {
    pub pixels: Range<usize>,
    pub margin: Margin,
}

/// The formats and lengths of the palettes that are sought.
fn palette_shapes(words: Colours) -> [(Colours, usize); 9] {
    let vga = Colours::Vga;
    [
        (words, 8),
        (words, 16),
        (words, 32),
        (words, 64),
        (words, 256),
        (vga, 16),
        (vga, 32),
        (vga, 256),
        (Colours::Aga, 256),
    ]
}

pub(super) fn frames(bytes: &[u8], words: Colours) -> Vec<Frame> {
    let len = bytes.len();
    let screens = PLANES.map(|plane| len / plane * plane).into_iter();
    let screens: Vec<_> =
        screens.filter(|&screen| screen > 0 && screen < len && len - screen <= LARGEST_MARGIN).collect();
    let mut frames = vec![Frame { pixels: 0..len, margin: Margin::None }];
    let mut add = |pixels, margin| frames.push(Frame { pixels, margin });
    for (format, count) in palette_shapes(words).into_iter().filter(|(format, _)| *format != Colours::Bgr15) {
        let size = format.width() * count;
        let is_palette =
            |start: usize| looks_like_palette(&bytes[start..][..size], format, (count / 3).clamp(5, 32));
        for header in HEADERS.into_iter().filter(|header| 2 * (header + size) < len) {
            let taken = header + size;
            if is_palette(header) {
                add(taken..len, Margin::Palette(count));
                screens
                    .iter()
                    .filter(|&screen| taken + screen < len)
                    .for_each(|screen| add(taken..taken + screen, Margin::OfScreen));
            }
            if is_palette(len - taken) {
                add(0..len - taken, Margin::Palette(count));
            }
        }
    }
    for screen in screens {
        add(0..screen, Margin::OfScreen);
        add(len - screen..len, Margin::OfScreen);
    }
    HEADERS[1..].iter().for_each(|&header| add(header..len, Margin::Header));

    frames.sort_by_key(|frame| (frame.pixels.start, frame.pixels.end, frame.margin));
    frames.dedup_by_key(|frame| (frame.pixels.clone(), frame.margin));
    frames
}

/// The palette of a picture of this depth, in the `stretches` of `bytes` that lie in front of its pixels or its stream
/// and behind them.
pub fn palette_among(
    bytes: &[u8],
    stretches: [Range<usize>; 2],
    depth: usize,
    words: Colours,
    neighbours: &Neighbours,
) -> Option<PalettePlace> {
    let counts = if depth == 6 { vec![64, 32] } else { vec![1 << depth.min(8)] };
    let mut found = Vec::new();
    for (format, count) in counts
        .into_iter()
        .flat_map(|count| [words, Colours::Vga, Colours::Rgb, Colours::Aga].map(|format| (format, count)))
    {
        let size = format.width() * count;
        for stretch in stretches.iter().filter(|stretch| stretch.len() >= size) {
            let last = stretch.end - size;
            let step = if format.width() == 2 { 2 } else { 1 };
            // Any bytes could be such colours, so they must fill their stretch.
            let is_telling =
                !matches!(format, Colours::Rgb | Colours::Bgr15 | Colours::Aga) || stretch.len() < size + 8;
            for at in (stretch.start..=last).step_by(step).take(64).chain([last]) {
                let stored = &bytes[at..][..size];
                if is_telling && looks_like_palette(stored, format, (count / 4).clamp(2, 16)) {
                    let habit = if at == stretch.start || at == last { 0.8 } else { 1.0 };
                    let is_black = stored[..format.width()].iter().all(|&byte| byte == 0);
                    let doubt = if format == Colours::Aga {
                        0.8
                    } else if format == words {
                        1.0
                    } else if format == Colours::Vga {
                        1.3
                    } else {
                        2.0
                    };
                    let misfit = neighbours.misfit(&format.decode_all(stored))
                        * habit
                        * doubt
                        * if is_black { 0.85 } else { 1.0 };
                    found.push((
                        misfit,
                        PalettePlace { within: None, at, colours: Some(format), count: Some(count) },
                    ));
                }
            }
        }
    }
    let (misfit, best) = found.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    (best.colours == Some(words) || misfit < 1.1).then_some(best)
}
