//! Finds a picture on a screenshot, and with it the picture's colours.
//!
//! Which pixels equal their neighbours does not depend on the palette. So small windows of the picture are looked up
//! by that pattern, and the pixels of those that are found vote for the colour of each number.

use super::scale::unscaled;
use crate::assets::png::{Png, Size};
use crate::assets::{Colours, Image, PalettePlace, Rgb, Unfit};
use std::collections::{BTreeMap, HashMap, HashSet};

const LONGEST_SIDE: usize = 8192;

/// A window is as wide as a console's tile.
const WIDTH: usize = 8;
const HEIGHT: usize = 4;

/// A window with fewer edges could lie anywhere, and so could one with nearly all.
const EDGES: std::ops::RangeInclusive<u32> = 7..=49;

/// How many places are kept for one pattern.
const MOST_PLACES: usize = 8;

/// So many different windows must be found.
const FEWEST_WINDOWS: usize = 10;

/// No screen of these games has more colours, but for a few effects.
const MOST_COLOURS: usize = 1024;

type Point = (usize, usize);

/// Which pixels of the window at `at` differ from those to their right and below them.
fn pattern<T: PartialEq>(pixels: &[T], width: usize, (x, y): Point) -> Option<u64> {
    let row = |nth: usize| &pixels[(y + nth) * width + x..][..WIDTH];
    let across = (0..HEIGHT).flat_map(|nth| row(nth).windows(2).map(|pair| pair[0] != pair[1]));
    let down = (1..HEIGHT).flat_map(|nth| row(nth).iter().zip(row(nth - 1)).map(|(a, b)| a != b));
    let pattern = across.chain(down).fold(0, |bits, differs| bits << 1 | u64::from(differs));
    EDGES.contains(&pattern.count_ones()).then_some(pattern)
}

/// The windows of a picture that are worth looking up, each with its pattern.
fn windows_of(image: &Image) -> impl Iterator<Item = (u64, Point)> {
    let corners = (0..image.height / HEIGHT)
        .flat_map(|y| (0..image.width / WIDTH).map(move |x| (x * WIDTH, y * HEIGHT)));
    corners.filter_map(|corner| Some((pattern(&image.pixels, image.width, corner)?, corner)))
}

pub struct Screenshot {
    width: usize,
    height: usize,
    pixels: Vec<Rgb>,
    places: HashMap<u64, Vec<Point>>,
}

/// What a screenshot shows of a picture.
#[derive(Clone)]
pub struct Sighting {
    /// How many different windows were found.
    windows: usize,
    /// They lie on the screenshot as they do in the picture.
    is_one_piece: bool,
    /// Where most of the picture has its corner on the screenshot.
    offset: (isize, isize),
    /// Where its windows lie on the screenshot, and how many the picture has in all.
    places: HashSet<Point>,
    all_windows: usize,
    /// Of each number that is on it.
    pub colours: BTreeMap<u16, Rgb>,
}

/// A window of a picture, and a place on the screenshot with its pattern.
#[derive(Clone, Copy)]
struct Match {
    pattern: u64,
    in_asset: Point,
    seen: Point,
}

impl Match {
    fn offset(&self) -> (isize, isize) {
        (self.seen.0 as isize - self.in_asset.0 as isize, self.seen.1 as isize - self.in_asset.1 as isize)
    }
}

/// The colour that most pixels of each number have.
fn elected(votes: impl Iterator<Item = (u16, Rgb)>) -> BTreeMap<u16, Rgb> {
    let mut counts = BTreeMap::<_, usize>::new();
    votes.filter(|(number, _)| *number < 256).for_each(|vote| *counts.entry(vote).or_default() += 1);
    let mut ranked = Vec::from_iter(counts);
    ranked.sort_by_key(|(_, count)| *count);
    ranked.into_iter().fold(BTreeMap::new(), |mut winners, ((number, colour), _)| {
        winners.insert(number, colour);
        winners
    })
}

impl Screenshot {
    pub fn read(file: &[u8]) -> Result<Self, Unfit> {
        let decode = if file.starts_with(b"BM") { Png::from_bmp } else { Png::decode };
        let png = decode(file, Size::NoSideOver(LONGEST_SIDE))?;
        let colour = |x: usize, y: usize| {
            let [red, green, blue, _] = png.pixels[y * png.width + x];
            [red, green, blue]
        };
        let across = (0..png.width)
            .map(|x| (0..png.height).filter(|&y| x > 0 && colour(x, y) != colour(x - 1, y)).count());
        let down = (0..png.height)
            .map(|y| (0..png.width).filter(|&x| y > 0 && colour(x, y) != colour(x, y - 1)).count());
        let columns = unscaled(&across.collect::<Vec<_>>());
        let rows = unscaled(&down.collect::<Vec<_>>());
        let pixels: Vec<_> = rows.iter().flat_map(|&y| columns.iter().map(move |&x| colour(x, y))).collect();
        let mut shot = Self { width: columns.len(), height: rows.len(), pixels, places: HashMap::new() };
        for y in 0..(shot.height + 1).saturating_sub(HEIGHT) {
            for x in 0..(shot.width + 1).saturating_sub(WIDTH) {
                let Some(pattern) = pattern(&shot.pixels, shot.width, (x, y)) else { continue };
                let places = shot.places.entry(pattern).or_default();
                if places.len() < MOST_PLACES {
                    places.push((x, y));
                }
            }
        }
        Ok(shot)
    }

    /// Whether it has more colours than a sharp one would.
    pub fn is_blurred(&self) -> bool {
        self.pixels.iter().collect::<HashSet<_>>().len() > MOST_COLOURS
    }

    fn matches(&self, image: &Image) -> Vec<Match> {
        let found = |(pattern, in_asset)| {
            self.places.get(&pattern).into_iter().flatten().map(move |&seen| Match {
                pattern,
                in_asset,
                seen,
            })
        };
        windows_of(image).flat_map(found).collect()
    }

    /// Each pixel of a match, as its number and the colour that is seen.
    fn votes(&self, image: &Image, found: Match) -> impl Iterator<Item = (u16, Rgb)> {
        (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| (x, y))).map(move |(x, y)| {
            let number = image.pixels[(found.in_asset.1 + y) * image.width + found.in_asset.0 + x];
            (number, self.pixels[(found.seen.1 + y) * self.width + found.seen.0 + x])
        })
    }

    /// A picture must lie on it in one piece. Tiles may lie anywhere, so there must be more proof of those.
    pub fn find(&self, image: &Image, is_tiles: bool) -> Option<Sighting> {
        let mut matches = self.matches(image);
        let mut by_offset = BTreeMap::<_, usize>::new();
        matches.iter().for_each(|found| *by_offset.entry(found.offset()).or_default() += 1);
        let (offset, together) =
            by_offset.iter().max_by_key(|(_, count)| **count).map(|(offset, count)| (*offset, *count))?;
        let is_one_piece = !is_tiles || together >= 8 * FEWEST_WINDOWS;
        if is_one_piece {
            matches.retain(|found| found.offset() == offset);
        } else {
            // Both halves of a tile are found, one above the other.
            let all: HashSet<_> = matches.iter().map(|found| (found.in_asset, found.offset())).collect();
            matches.retain(|found| {
                all.contains(&((found.in_asset.0, found.in_asset.1 ^ HEIGHT), found.offset()))
            });
        }
        let mut colours = elected(matches.iter().flat_map(|&found| self.votes(image, found)));
        let agrees = |(number, seen): (u16, Rgb)| colours.get(&number).is_none_or(|known| *known == seen);
        matches.retain(|&found| self.votes(image, found).all(agrees));
        let windows = matches.iter().map(|found| found.pattern).collect::<HashSet<_>>().len();
        if windows < FEWEST_WINDOWS {
            return None;
        }
        colours = elected(matches.iter().flat_map(|&found| self.votes(image, found)));
        if is_one_piece {
            (0..3).for_each(|_| self.add_rare_colours(image, offset, &mut colours));
        }
        let places = matches.iter().map(|found| found.seen).collect();
        Some(Sighting {
            windows,
            is_one_piece,
            offset,
            places,
            all_windows: windows_of(image).count(),
            colours,
        })
    }

    /// For the drawing of a map. Any other map has some of its tiles, so a good part of what is in view must be there.
    pub fn find_map(&self, image: &Image) -> Option<Sighting> {
        let sighting = self.find(image, false)?;
        let is_in_view = |&(_, (x, y)): &(u64, Point)| {
            let left = x.checked_add_signed(sighting.offset.0).is_some_and(|x| x + WIDTH <= self.width);
            left && y.checked_add_signed(sighting.offset.1).is_some_and(|y| y + HEIGHT <= self.height)
        };
        let in_view: HashSet<_> = windows_of(image).filter(is_in_view).map(|(pattern, _)| pattern).collect();
        (3 * sighting.windows >= in_view.len() && sighting.windows >= 2 * FEWEST_WINDOWS).then_some(sighting)
    }

    /// Adds the numbers that are in no window. Where a known neighbour has a wrong colour, something lies over them.
    fn add_rare_colours(&self, image: &Image, offset: (isize, isize), colours: &mut BTreeMap<u16, Rgb>) {
        let vote = |x: usize, y: usize| {
            let seen_x = x.checked_add_signed(offset.0).filter(|&x| x < self.width)?;
            let seen_y = y.checked_add_signed(offset.1).filter(|&y| y < self.height)?;
            Some((image.get(x, y)?, self.pixels[seen_y * self.width + seen_x]))
        };
        let is_in_sight = |&(x, y): &Point| {
            let around = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
            let known = around
                .into_iter()
                .filter_map(|(x, y)| vote(x, y))
                .filter_map(|(number, seen)| Some(*colours.get(&number)? == seen));
            known.reduce(|a, b| a && b) == Some(true)
        };
        let places = (0..image.height).flat_map(|y| (0..image.width).map(move |x| (x, y)));
        let unknown = places.filter(|&(x, y)| !colours.contains_key(&image.pixels[y * image.width + x]));
        let rare = elected(unknown.filter(is_in_sight).filter_map(|(x, y)| vote(x, y)));
        colours.extend(rare);
    }
}

impl Sighting {
    /// Its colours, with a grey for each number that was not seen.
    pub fn palette(&self, count: usize) -> Vec<Rgb> {
        let greys = crate::assets::colours::greys(count).into_iter().zip(0..);
        greys.map(|(grey, number)| self.colours.get(&number).copied().unwrap_or(grey)).collect()
    }

    /// Whether it is clearly a better reading of one picture than `other`.
    pub fn beats(&self, other: &Self) -> bool {
        let weight = |sighting: &Self| sighting.windows * if sighting.is_one_piece { 2 } else { 1 };
        weight(self) > weight(other) + weight(other) / 16
    }

    /// Whether it shows so little beside another map that it may only have some of that one's tiles.
    pub fn is_dwarfed_by(&self, other: &Self) -> bool {
        let own_places = self.places.difference(&other.places).count();
        other.beats(self) && 2 * own_places < self.places.len()
    }

    /// Whether it was only found because it has something in common with `other`, such as a background.
    pub fn is_explained_by(&self, other: &Self) -> bool {
        let share = |sighting: &Self| sighting.places.len() as f32 / sighting.all_windows as f32;
        self.is_one_piece
            && other.is_one_piece
            && other.places.len() > self.places.len()
            && share(other) > share(self)
            && self.places.difference(&other.places).count() < FEWEST_WINDOWS
    }

    /// ScummVM draws in 16 bits, which drops the lowest of a VGA colour's six bits of red and of blue.
    fn is_in_16_bits(&self) -> bool {
        let has_five_bits = |part: u8| part.abs_diff(part & 0xF8 | part >> 5) <= 1;
        self.colours.values().all(|&[red, _, blue]| has_five_bits(red) && has_five_bits(blue))
    }

    /// The colours of a format that would be shown as `seen`.
    fn stored_as(format: Colours, seen: Rgb, is_in_16_bits: bool) -> Vec<Rgb> {
        let [red, green, blue] = seen;
        if format == Colours::Vga && is_in_16_bits {
            let dropped = [(0, 0), (0, 4), (4, 0), (4, 4)];
            dropped
                .map(|(of_red, of_blue)| format.behind([red & 0xF8 | of_red, green, blue & 0xF8 | of_blue]))
                .into()
        } else {
            vec![format.behind(seen)]
        }
    }

    /// Where `bytes` have these colours, in a palette of `count`, and how many of them are right there.
    pub fn place_in(&self, bytes: &[u8], count: usize, words: Colours) -> Option<(usize, PalettePlace)> {
        let seen: Vec<_> =
            self.colours.range(..count as u16).map(|(&number, &seen)| (usize::from(number), seen)).collect();
        if seen.iter().map(|(_, colour)| colour).collect::<HashSet<_>>().len() < 4 {
            return None;
        }
        // Greys are everywhere, so the search starts from colours where it can.
        let is_grey = |[red, green, blue]: Rgb| red.abs_diff(green).max(green.abs_diff(blue)) < 8;
        let mut anchors: Vec<_> = (0..seen.len()).collect();
        anchors.sort_by_key(|&nth| (is_grey(seen[nth].1), std::cmp::Reverse(seen[nth].1.into_iter().max())));
        anchors.truncate(2);

        let is_in_16_bits = self.is_in_16_bits();
        let mut best: Option<(usize, PalettePlace)> = None;
        for format in [words, Colours::Vga, Colours::Rgb4, Colours::Rgb, Colours::Copper] {
            let wanted: Vec<_> = seen
                .iter()
                .map(|&(number, colour)| (number, Self::stored_as(format, colour, is_in_16_bits)))
                .collect();
            for at in anchors.iter().flat_map(|&nth| palettes_with(bytes, format, &wanted[nth])) {
                let Some(palette) = bytes.get(at..at + count * format.width()) else { continue };
                let Some(right) = right_colours(palette, format, &wanted) else { continue };
                if best.as_ref().is_none_or(|(most, _)| right > *most) {
                    best = Some((
                        right,
                        PalettePlace { within: None, at, colours: Some(format), count: Some(count) },
                    ));
                }
            }
        }
        best
    }
}

/// A number in a palette, and the colours that it may have.
type Wanted = (usize, Vec<Rgb>);

/// Where a palette would start that has one wanted colour.
fn palettes_with(bytes: &[u8], format: Colours, (number, colours): &Wanted) -> Vec<usize> {
    let register_len = if format == Colours::Copper { 2 } else { 0 };
    let mut starts = Vec::new();
    for &colour in colours {
        let mut stored = vec![0; format.width()];
        format.encode(colour, &mut stored);
        let hits = memchr::memmem::find_iter(bytes, &stored[register_len..]);
        starts.extend(hits.filter_map(|hit| hit.checked_sub(number * format.width() + register_len)));
    }
    starts
}

/// How many of the wanted colours a palette has, if that is nearly all. A game may change a few while it runs.
fn right_colours(palette: &[u8], format: Colours, wanted: &[Wanted]) -> Option<usize> {
    let is_wrong =
        |(number, colours): &&Wanted| !colours.contains(&format.decode(&palette[number * format.width()..]));
    let tolerated = wanted.len() / 8;
    let wrong = wanted.iter().filter(is_wrong).take(tolerated + 1).count();
    (wrong <= tolerated && format.fits(palette, 1)).then_some(wanted.len() - wrong)
}
