//! Works out by trial how a stream was made.

use super::difference::{Difference, first_difference};
use crate::decode::Stream;
use crate::decode::identify::identify;
use crate::decode::sink::Tokens;
use crate::encode::options::PROPACK_CHUNK_SIZE;
use crate::encode::parse::propack::Parser;
use crate::encode::write_parse;
use crate::format::limits;
use crate::format::old::Widths;
use crate::format::token::{Chunk, MIN_MATCH};
use crate::{Dialect, Error, Format, Inspection, Level, Method, PackOptions, UnpackOptions, inspect, pack};
use alloc::vec::Vec;

/// Our own levels cannot stop at the first difference, so they are tried only on payloads up to this size.
const OWN_LEVELS_UP_TO: usize = 1 << 20;

/// The dialects that choose different tokens, the commonest first.
const PARSES: [Dialect; 3] = [Dialect::Standard, Dialect::FirstLongest, Dialect::EveryPosition];

/// The narrow windows that games used, and the narrowest that is believed where ProPack's tokens prove it.
const GAMES_WINDOWS: [usize; 2] = [1024, limits::NARROW_WINDOW];
const NARROWEST_WINDOW: usize = 256;

/// Another packer may pass over a few far matches by choice, but not this many.
const SURELY_HELD_BACK: usize = 16;

/// People choose limits that are multiples of these.
const DECIMAL_STEP: usize = 1000;
const BINARY_STEP: usize = 1024;

/// The options that make a stream again, beside the method, format, key and lock that its header shows.
/// `None` is the default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recipe {
    /// See [`PackOptions::level`].
    pub level: Level,
    /// See [`PackOptions::dialect`].
    pub dialect: Dialect,
    /// See [`PackOptions::window`].
    pub window: Option<usize>,
    /// See [`PackOptions::chunk_size`].
    pub chunk_size: Option<usize>,
    /// See [`PackOptions::max_match`].
    pub max_match: Option<usize>,
    /// See [`PackOptions::leeway`]. Right only for this very payload.
    pub leeway: Option<u8>,
    /// See [`PackOptions::chunk_count`]. Right only for this very payload.
    pub chunk_count: Option<u8>,
    /// `None` if these options give the same bytes. Otherwise they are those that came closest.
    pub difference: Option<Difference>,
    /// What the header shows.
    base: PackOptions,
}

impl Recipe {
    /// All of it as options for [`pack`], with the stream's method, format, key and lock.
    pub fn pack_options(&self) -> PackOptions {
        let Self { level, dialect, window, chunk_size, max_match, leeway, chunk_count, .. } = *self;
        PackOptions {
            level,
            dialect,
            window,
            chunk_size,
            max_match,
            leeway,
            chunk_count,
            ..self.base.clone()
        }
    }
}

/// Finds the options with which [`pack`] gives this stream again, byte for byte.
pub fn recipe(stream: &[u8], options: &UnpackOptions) -> Result<Recipe, Error> {
    let trials = Trials::new(stream, options)?;
    let closest = trials.closest_propack()?;
    Ok(closest.difference.as_ref().and_then(|_| trials.try_own_levels()).unwrap_or(closest))
}

/// Like [`recipe`], but it tries only ProPack's settings.
#[cfg(feature = "game")]
pub(crate) fn propack_recipe(stream: &[u8], options: &UnpackOptions) -> Result<Recipe, Error> {
    Trials::new(stream, options)?.closest_propack()
}

/// The window that a stream was held to, if its matches show one narrower than its method allows.
///
/// A payload without far matches proves nothing. So the window is a power of two with which ProPack gives
/// the same tokens, or one that games are known to use.
pub fn narrow_window(stream: &[u8], options: &UnpackOptions) -> Result<Option<usize>, Error> {
    let found = inspect(stream, options)?;
    let window = found.farthest_distance.next_power_of_two();
    let widest = limits::widest(found.header.method).0.min(found.header.payload_len);
    if !found.header.has_chunks() || !(NARROWEST_WINDOW..widest).contains(&window) {
        return Ok(None);
    }
    Trials::new(stream, options)?.confirm_window(window)
}

struct Trials<'a> {
    bytes: &'a [u8],
    stream: Stream<'a>,
    found: Inspection,
    payload: Vec<u8>,
    chunks: Vec<Chunk>,
    /// What the header shows.
    base: PackOptions,
}

impl<'a> Trials<'a> {
    fn new(bytes: &'a [u8], options: &UnpackOptions) -> Result<Self, Error> {
        let stream = identify(bytes, options)?;
        let header = stream.header;
        let (payload, found) = (stream.unpack(options)?, Inspection::of(&stream)?);
        let mut tokens = Tokens::default();
        // ProPack's parser gives no chunk for an empty payload: the writer adds it.
        if header.has_chunks() && !payload.is_empty() {
            stream.walk(&mut tokens)?;
        }
        Ok(Self {
            bytes: &bytes[..header.stream_len()],
            payload,
            chunks: tokens.0,
            found,
            base: PackOptions::like(&header, options.key),
            stream,
        })
    }

    fn recipe(&self, level: Level) -> Recipe {
        Recipe { level, base: self.base.clone(), ..Recipe::default() }
    }

    fn widest(&self) -> (usize, usize) {
        limits::widest(self.found.header.method)
    }

    fn closest_propack(&self) -> Result<Recipe, Error> {
        let (mut closest, mut reach) = (self.recipe(Level::ProPack), 0);
        if self.found.header.format.has_blocks()
            && let Some(recipe) = self.try_whole(closest.clone())
        {
            return Ok(recipe);
        }
        if self.found.header.format == Format::Old && self.found.header.method != Method::Stored {
            return Ok(self.old_packers());
        }
        if !self.found.header.has_chunks() {
            let description =
                "ProPack does not write this format, and the packer that did is not known".into();
            return Ok(Recipe {
                difference: Some(Difference { position: 0, description }),
                ..self.recipe(Level::Normal)
            });
        }
        for recipe in self.propack_recipes() {
            let tried = self.try_propack(recipe)?;
            let Some(difference) = &tried.difference else { return Ok(tried) };
            if difference.position >= reach {
                (reach, closest) = (difference.position + 1, tried);
            }
        }
        Ok(closest)
    }

    /// Method 2 has its settings in its last byte, and method 1 has none.
    fn old_packers(&self) -> Recipe {
        let byte = self.bytes.last().filter(|_| self.found.header.method == Method::Two);
        let [window, max_match] = byte.map_or([None; 2], |&byte| Widths::from_byte(byte).limits());
        let recipe = Recipe {
            window,
            max_match: max_match.map(|it| it.min(limits::METHOD1_MATCH)),
            ..self.recipe(Level::ProPack)
        };
        let difference =
            Some(Difference { position: 0, description: "the old packer's rule gives other matches".into() });
        self.try_whole(recipe.clone()).unwrap_or(Recipe { difference, ..recipe })
    }

    /// The settings that the stream's own measures allow, the likeliest first.
    fn propack_recipes(&self) -> Vec<Recipe> {
        let Inspection { farthest_distance, largest_chunk, longest_match, chunks, .. } = self.found;
        let (widest, longest) = self.widest();
        // A limit is at least the most that the stream reached, and probably a round number just above.
        let guesses = |reached: usize, default: usize, most: usize, rounded: &[usize]| {
            let mut guesses = Vec::from_iter((reached <= default).then_some(None));
            for &guess in rounded.iter().chain([&reached]) {
                if guess != default && guess <= most && !guesses.contains(&Some(guess)) {
                    guesses.push(Some(guess));
                }
            }
            guesses
        };
        let round = |reached: usize| [reached.next_power_of_two(), reached.next_multiple_of(DECIMAL_STEP)];
        let reached = farthest_distance.max(1);
        let windows = guesses(reached, widest, widest, &round(reached));
        let reached = largest_chunk.max(1);
        let rounded =
            [reached.next_multiple_of(BINARY_STEP), reached + 1, round(reached)[0], round(reached)[1]];
        let rounded = if chunks > 1 { &rounded[..] } else { &[] };
        let chunk_sizes = guesses(reached, PROPACK_CHUNK_SIZE, limits::CHUNK_SIZE, rounded);

        let mut recipes = Vec::new();
        for max_match in guesses(longest_match.max(MIN_MATCH), longest, longest, &[]) {
            for &chunk_size in &chunk_sizes {
                for &window in &windows {
                    for dialect in PARSES {
                        recipes.push(Recipe {
                            dialect,
                            window,
                            chunk_size,
                            max_match,
                            ..self.recipe(Level::ProPack)
                        });
                    }
                }
            }
        }
        if recipes.is_empty() {
            recipes.push(self.recipe(Level::ProPack));
        }
        recipes
    }

    /// Compares tokens as they are parsed, so a wrong guess costs little. Only a right one is written out.
    fn try_propack(&self, mut recipe: Recipe) -> Result<Recipe, Error> {
        let options = recipe.pack_options();
        let parser = Parser::new(&self.payload, options.bounds(self.payload.len())?, &options);
        if let Some(difference) = first_difference(&self.chunks, parser) {
            return Ok(Recipe { difference: Some(difference), ..recipe });
        }
        // `WholeWord` parses as `Standard` does.
        let spellings =
            [Some(recipe.dialect), (recipe.dialect == Dialect::Standard).then_some(Dialect::WholeWord)];
        for dialect in spellings.into_iter().flatten() {
            let written = write_parse(&self.payload, &self.chunks, &options.clone().dialect(dialect));
            if self.adopt_header(&written, &mut recipe) {
                return Ok(Recipe { dialect, ..recipe });
            }
        }
        let description = "the tokens are ProPack's, but the tables or the padding are not".into();
        Ok(Recipe { difference: Some(Difference { position: self.payload.len(), description }), ..recipe })
    }

    fn try_own_levels(&self) -> Option<Recipe> {
        if self.payload.len() > OWN_LEVELS_UP_TO && self.found.header.method != Method::Stored {
            return None;
        }
        let window = self.likely_window().ok()?;
        let mut recipes =
            [Level::Normal, Level::Fast].into_iter().map(|level| Recipe { window, ..self.recipe(level) });
        recipes.find_map(|recipe| self.try_whole(recipe))
    }

    fn try_whole(&self, mut recipe: Recipe) -> Option<Recipe> {
        self.adopt_header(&pack(&self.payload, &recipe.pack_options()).ok()?, &mut recipe).then_some(recipe)
    }

    /// Whether `written` is the stream but for the leeway and the chunk count. If so, `recipe` takes those.
    fn adopt_header(&self, written: &[u8], recipe: &mut Recipe) -> bool {
        let header = self.found.header;
        let same = written.len() == self.bytes.len() && written[header.len()..] == *self.stream.packed;
        if same && header.leeway.is_some() {
            recipe.leeway = header.leeway.filter(|&byte| byte != written[header.len() - 2]);
            recipe.chunk_count = header.chunk_count.filter(|&byte| byte != written[header.len() - 1]);
        }
        same
    }

    /// A window that the stream's distances suggest. Only a trial can tell whether it is right.
    fn likely_window(&self) -> Result<Option<usize>, Error> {
        let reached = self.found.farthest_distance;
        let window = if comes_near(reached) { reached.next_power_of_two() } else { reached };
        let is_narrow = self.found.header.has_chunks() && reached > 0 && window < self.widest().0;
        Ok((is_narrow && self.matches_beyond(window)? == SURELY_HELD_BACK).then_some(window))
    }

    /// How many of ProPack's matches would reach past `window`, up to [`SURELY_HELD_BACK`].
    fn matches_beyond(&self, window: usize) -> Result<usize, Error> {
        let options = self.base.clone().level(Level::ProPack);
        let unbounded = Parser::new(&self.payload, options.bounds(self.payload.len())?, &options).flatten();
        Ok(unbounded.filter(|sequence| sequence.distance as usize > window).take(SURELY_HELD_BACK).count())
    }

    /// `window` if ProPack with that window made the stream, or if a game's window plainly held it back.
    fn confirm_window(&self, window: usize) -> Result<Option<usize>, Error> {
        let beyond = self.matches_beyond(window)?;
        if beyond == SURELY_HELD_BACK
            && GAMES_WINDOWS.contains(&window)
            && comes_near(self.found.farthest_distance)
        {
            return Ok(Some(window));
        }
        for dialect in PARSES.into_iter().filter(|_| beyond > 0) {
            let recipe = Recipe { dialect, window: Some(window), ..self.recipe(Level::ProPack) };
            if self.try_propack(recipe)?.difference.is_none() {
                return Ok(Some(window));
            }
        }
        Ok(None)
    }
}

/// Whether a distance is within an eighth of the next power of two.
fn comes_near(distance: usize) -> bool {
    8 * distance >= 7 * distance.next_power_of_two()
}
