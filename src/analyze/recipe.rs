//! Works out by trial how a stream was made.

use super::difference::{Difference, first_difference};
use crate::decode::Stream;
use crate::decode::identify::identify;
use crate::decode::sink::Tokens;
use crate::encode::options::PROPACK_CHUNK_SIZE;
use crate::encode::parse::propack::Parser;
use crate::encode::write_parse;
use crate::format::limits;
use crate::format::token::{Chunk, MIN_MATCH};
use crate::{Dialect, Error, Inspection, Level, Method, PackOptions, UnpackOptions, pack};

/// Our own levels cannot stop at the first difference, so they are tried only on payloads up to this size.
const OWN_LEVELS_UP_TO: usize = 1 << 20;

/// The dialects that choose different tokens, the commonest first.
const PARSES: [Dialect; 3] = [Dialect::Standard, Dialect::FirstLongest, Dialect::EveryPosition];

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
}

/// Finds the options with which [`pack`] gives this stream again, byte for byte.
pub fn recipe(stream: &[u8], options: &UnpackOptions) -> Result<Recipe, Error> {
    let trials = Trials::new(stream, options)?;
    let mut closest = Recipe::default();
    let mut reach = 0;
    if trials.found.header.has_chunks() {
        for recipe in trials.propack_recipes() {
            let tried = trials.try_propack(recipe)?;
            let Some(difference) = &tried.difference else { return Ok(tried) };
            if difference.position >= reach {
                (reach, closest) = (difference.position + 1, tried);
            }
        }
    } else {
        let description = "ProPack does not write this format, and the packer that did is not known".into();
        closest.difference = Some(Difference { position: 0, description });
    }
    Ok(trials.try_own_levels().unwrap_or(closest))
}

/// The window that a stream was held to, if its matches show one narrower than its method allows.
pub fn narrow_window(stream: &[u8], options: &UnpackOptions) -> Result<Option<usize>, Error> {
    Trials::new(stream, options)?.narrow_window()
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
        let key = options.key.filter(|_| header.keyed).unwrap_or(0);
        let base =
            PackOptions::new().method(header.method).format(header.format).key(key).lock(header.locked);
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
            base: base.max_payload(usize::MAX),
            stream,
        })
    }

    fn options(&self, recipe: &Recipe) -> PackOptions {
        let Recipe { level, dialect, window, chunk_size, max_match, .. } = *recipe;
        PackOptions { level, dialect, window, chunk_size, max_match, ..self.base.clone() }
    }

    /// The widest window and the longest match of the stream's method.
    fn widest(&self) -> (usize, usize) {
        match self.found.header.method {
            Method::Two => (limits::METHOD2_WINDOW, limits::METHOD2_MATCH),
            _ => (limits::METHOD1_WINDOW, limits::METHOD1_MATCH),
        }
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
        let round = |reached: usize| [reached.next_power_of_two(), reached.next_multiple_of(1000)];
        let reached = farthest_distance.max(1);
        let windows = guesses(reached, widest, widest, &round(reached));
        let reached = largest_chunk.max(1);
        let rounded = [reached.next_multiple_of(1024), reached + 1, round(reached)[0], round(reached)[1]];
        let rounded = if chunks > 1 { &rounded[..] } else { &[] };
        let chunk_sizes = guesses(reached, PROPACK_CHUNK_SIZE, limits::CHUNK_SIZE, rounded);

        let mut recipes = Vec::new();
        for max_match in guesses(longest_match.max(MIN_MATCH), longest, longest, &[]) {
            for &chunk_size in &chunk_sizes {
                for &window in &windows {
                    for dialect in PARSES {
                        let level = Level::ProPack;
                        recipes.push(Recipe {
                            level,
                            dialect,
                            window,
                            chunk_size,
                            max_match,
                            ..Recipe::default()
                        });
                    }
                }
            }
        }
        if recipes.is_empty() {
            recipes.push(Recipe { level: Level::ProPack, ..Recipe::default() });
        }
        recipes
    }

    /// Compares tokens as they are parsed, so a wrong guess costs little. Only a right one is written out.
    fn try_propack(&self, mut recipe: Recipe) -> Result<Recipe, Error> {
        let options = self.options(&recipe);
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
        let window = self.narrow_window().ok()?;
        [Level::Normal, Level::Fast].into_iter().find_map(|level| {
            let mut recipe = Recipe { level, window, ..Recipe::default() };
            self.adopt_header(&pack(&self.payload, &self.options(&recipe)).ok()?, &mut recipe)
                .then_some(recipe)
        })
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

    fn narrow_window(&self) -> Result<Option<usize>, Error> {
        /// Another packer may pass over a few far matches by choice, but not this many.
        const SURELY_HELD_BACK: usize = 16;

        let reached = self.found.farthest_distance;
        let rounded = reached.next_power_of_two();
        let window = if 8 * reached < 7 * rounded { reached } else { rounded };
        if !self.found.header.has_chunks()
            || reached == 0
            || window >= self.widest().0.min(self.payload.len())
        {
            return Ok(None);
        }
        let mut recipe = Recipe { level: Level::ProPack, ..Recipe::default() };
        let options = self.options(&recipe);
        let unbounded = Parser::new(&self.payload, options.bounds(self.payload.len())?, &options).flatten();
        let farther =
            unbounded.filter(|sequence| sequence.distance as usize > window).take(SURELY_HELD_BACK).count();
        if farther > 0 && rounded < self.widest().0 {
            recipe.window = Some(rounded);
            for dialect in PARSES {
                if self.try_propack(Recipe { dialect, ..recipe.clone() })?.difference.is_none() {
                    return Ok(Some(rounded));
                }
            }
        }
        Ok((farther == SURELY_HELD_BACK).then_some(window))
    }
}
