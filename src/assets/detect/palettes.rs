//! Finds what may be palettes in a program, and judges how well one fits a picture.
//!
//! In a picture with its true colours, neighbouring pixels are far more alike than any two pixels are.

use crate::assets::{Colours, Image, Rgb};

/// About so many pairs of unlike neighbours stand for a picture.
const SAMPLED: usize = 1024;
const ROUGHLY_SAMPLED: usize = 48;

/// Some bytes give no more candidates than this.
const MOST_CANDIDATES: usize = 4096;

/// Two numbers, and how often they occur together.
struct Pair {
    numbers: [u8; 2],
    count: u32,
}

/// Which numbers of a picture lie next to each other.
pub struct Neighbours {
    near: Vec<Pair>,
    /// The same numbers, paired by chance.
    far: Vec<Pair>,
    /// How many colours a palette must have.
    pub needs: usize,
}

fn counted(pairs: impl Iterator<Item = [u8; 2]>) -> Vec<Pair> {
    let mut all: Vec<_> =
        pairs.filter(|[a, b]| a != b).map(|[a, b]| u16::from_be_bytes([a.min(b), a.max(b)])).collect();
    all.sort_unstable();
    all.chunk_by(|a, b| a == b)
        .map(|run| Pair { numbers: run[0].to_be_bytes(), count: run.len() as u32 })
        .collect()
}

impl Neighbours {
    pub fn of(image: &Image) -> Self {
        let mut all = Vec::new();
        // Every row would tell no more.
        for row in image.rows().step_by((image.pixels.len() >> 14).max(1)) {
            let unlike = row.windows(2).filter(|pair| pair[0] != pair[1] && pair[0].max(pair[1]) < 256);
            all.extend(unlike.map(|pair| [pair[0] as u8, pair[1] as u8]));
        }
        let sample: Vec<_> = all.iter().copied().step_by(all.len() / SAMPLED + 1).collect();
        let shuffled = (0..sample.len())
            .map(|nth| [sample[nth][0], sample[(nth * 389 + sample.len() / 2) % sample.len()][1]]);
        let needs = sample.iter().flatten().max().map_or(0, |&most| usize::from(most) + 1);
        Self { near: counted(sample.iter().copied()), far: counted(shuffled), needs }
    }

    /// Whether there are enough different pairs for [`Self::misfit`] to prove anything.
    pub fn are_telling(&self) -> bool {
        self.near.len() >= 100
    }

    /// Whether two palettes differ in too few of its pixels to be told apart.
    pub fn look_alike(&self, a: &[Rgb], b: &[Rgb]) -> bool {
        let differs = |number: &u8| a.get(usize::from(*number)) != b.get(usize::from(*number));
        let differing = self.near.iter().filter(|pair| pair.numbers.iter().any(differs));
        50 * differing.map(|pair| pair.count).sum::<u32>()
            < self.near.iter().map(|pair| pair.count).sum::<u32>().max(1)
    }

    /// About 1 for a palette that has nothing to do with the picture, and much less for its own.
    pub fn misfit(&self, palette: &[Rgb]) -> f32 {
        self.misfit_by_every(1, palette)
    }

    /// The same from a few pairs, which is enough to rule a palette out.
    pub fn rough_misfit(&self, palette: &[Rgb]) -> f32 {
        self.misfit_by_every(self.near.len().div_ceil(ROUGHLY_SAMPLED).max(1), palette)
    }

    fn misfit_by_every(&self, step: usize, palette: &[Rgb]) -> f32 {
        let far = Distance::of(self.far.iter().step_by(step), palette).mean;
        let near = Distance::of(self.near.iter().step_by(step), palette);
        // An artist has no use for two numbers of one colour side by side.
        if far > 0.0 { near.mean / far + near.share_of_equals } else { 1.0 }
    }
}

/// How far apart the colours of some pairs are.
struct Distance {
    mean: f32,
    share_of_equals: f32,
}

impl Distance {
    fn of<'a>(pairs: impl Iterator<Item = &'a Pair>, palette: &[Rgb]) -> Self {
        let colour = |number: u8| palette.get(usize::from(number)).unwrap_or(&[0; 3]);
        let mut all = 0;
        let mut sum = 0;
        let mut equals = 0;
        for pair in pairs {
            let a = colour(pair.numbers[0]);
            let b = colour(pair.numbers[1]);
            let distance: u32 = (0..3).map(|part| u32::from(a[part].abs_diff(b[part]))).sum();
            all += pair.count;
            sum += pair.count * distance;
            equals += pair.count * u32::from(distance == 0);
        }
        let all = all.max(1) as f32;
        Self { mean: sum as f32 / all, share_of_equals: equals as f32 / all }
    }
}

/// Whether `bytes` are colours, with at least so many different ones. A table of small numbers would be dark or blue.
pub(super) fn looks_like_palette(bytes: &[u8], format: Colours, different: usize) -> bool {
    let colours = || bytes.chunks_exact(format.width()).map(|colour| format.decode(colour));
    let is_used = |part: usize| colours().any(|colour| colour[part] >= if part == 0 { 0x50 } else { 0x20 });
    format.fits(bytes, different) && (0..3).all(is_used)
}

/// Whether some colours of two bytes are better read as numbers that count, or that follow a curve.
fn is_table(stored: &[u8], format: Colours) -> bool {
    let numbers: Vec<_> =
        stored.chunks_exact(2).map(|word| i32::from(word[0]) << 8 | i32::from(word[1])).collect();
    let colours = format.decode_all(stored);
    // The samples of a quiet sound are bytes near zero.
    if 8 * stored.iter().filter(|&&byte| (byte as i8).unsigned_abs() < 16).count() > 7 * stored.len() {
        return true;
    }
    // A table may have several columns.
    [1, 2, 3, 4].into_iter().any(|columns| {
        let steps: Vec<_> =
            (columns..numbers.len()).map(|nth| numbers[nth] - numbers[nth - columns]).collect();
        let share = |test: fn(&&i32) -> bool| 100 * steps.iter().filter(test).count() / steps.len();
        let keeps_direction = share(|step| **step >= 0).max(share(|step| **step <= 0)) >= 85;
        // In a ramp of colours, no part jumps back as the next one grows.
        let carries = |&nth: &usize| {
            let against = |part: usize| {
                (i32::from(colours[nth - columns][part]) - i32::from(colours[nth][part]))
                    * steps[nth - columns].signum()
            };
            (0..3).any(|part| against(part) > 0x50)
        };
        let has_carries = (columns..numbers.len()).filter(carries).count() >= 2;
        has_carries && (keeps_direction || share(|step| step.abs() < 0x80) >= 70)
    })
}

/// Some bytes that could be a palette.
pub struct Candidate {
    pub at: usize,
    pub format: Colours,
    pub colours: Vec<Rgb>,
}

impl Candidate {
    fn read(bytes: &[u8], at: usize, format: Colours, count: usize) -> Option<Self> {
        let stored = bytes.get(at..)?.get(..format.width() * count)?;
        let has_colours = looks_like_palette(stored, format, if count < 256 { 5 * count / 8 } else { 48 });
        let is_numbers = || format.width() == 2 && is_table(stored, format);
        (has_colours && !is_numbers()).then(|| Self { at, format, colours: format.decode_all(stored) })
    }
}

/// The stretches of at least `shortest` bytes that have only colours of this format.
fn runs(
    bytes: &[u8],
    unit: usize,
    shortest: usize,
    is_colour: impl Fn(&[u8]) -> bool,
) -> Vec<std::ops::Range<usize>> {
    let is_at = |at: &usize| bytes.get(*at..at + unit).is_some_and(&is_colour);
    let mut runs = Vec::new();
    // No run can pass between two of these probes.
    let mut probe = shortest - unit;
    while probe < bytes.len() {
        let mut end = probe;
        if is_at(&probe) {
            let start = (0..=probe).rev().step_by(unit).take_while(is_at).last().unwrap_or(probe);
            end = (probe..).step_by(unit).find(|at| !is_at(at)).unwrap_or(probe);
            runs.extend((end - start >= shortest).then_some(start..end));
        }
        probe = end + shortest;
    }
    runs
}

/// What may be palettes in a program: 256 colours of the VGA, or 16 in one for DOS, 16 or 32 in `words`,
/// and an Amiga's copper lists.
pub fn candidates(bytes: &[u8], words: Colours) -> Vec<Candidate> {
    let mut found = Vec::new();
    for run in runs(bytes, 1, 768, |byte| byte[0] < 64) {
        // A run may have a header, or several palettes.
        let last = run.end - 768;
        let near_ends = (run.start..=last).take(8).chain((run.start..=last).rev().take(8));
        let mut starts: Vec<_> = near_ends.filter(|&at| bytes[at..][..3] == [0; 3]).collect();
        starts.extend((run.start..=last).step_by(768).take(16).chain([last]));
        starts.sort_unstable();
        starts.dedup();
        found.extend(starts.into_iter().filter_map(|at| Candidate::read(bytes, at, Colours::Vga, 256)));
    }
    if bytes.starts_with(b"MZ") {
        for run in runs(bytes, 1, 48, |byte| byte[0] < 64).into_iter().filter(|run| run.len() < 768) {
            let is_last_black = |&at: &usize| bytes[at..at + 3] == [0; 3] && bytes[at + 3..at + 6] != [0; 3];
            let starts = (run.start..=run.end - 48).filter(is_last_black).take(64);
            found.extend(starts.filter_map(|at| Candidate::read(bytes, at, Colours::Vga, 16)));
        }
    }
    if words != Colours::Bgr15 {
        for run in runs(bytes, 2, 32, |word| words.allows(word)) {
            // Most palettes start with black.
            let may_start = |&at: &usize| {
                let is_last_black = bytes[at..at + 2] == [0, 0] && bytes[at + 2..at + 4] != [0, 0];
                at == run.start || is_last_black
            };
            let read = |at| [32, 16].into_iter().find_map(|count| Candidate::read(bytes, at, words, count));
            found.extend((run.start..=run.end - 32).step_by(2).filter(may_start).take(64).filter_map(read));
        }
    }
    for at in memchr::memmem::find_iter(bytes, &[0x01, 0x80]) {
        let is_next = |(nth, entry): &(usize, &[u8])| entry[..2] == [0x01, 0x80 + 2 * *nth as u8];
        let count = bytes[at..].chunks_exact(4).take(32).enumerate().take_while(is_next).count();
        if count >= 8 {
            found.extend(Candidate::read(bytes, at, Colours::Copper, count));
        }
    }
    found.truncate(MOST_CANDIDATES);
    found
}

#[test]
fn a_table_that_counts_is_no_palette_and_a_ramp_is_one() {
    let offered = |word: &dyn Fn(u16) -> u16| {
        let words = (0..16).flat_map(|nth| word(nth).to_be_bytes());
        !candidates(&Vec::from_iter([0xFF; 2].into_iter().chain(words)), Colours::Amiga).is_empty()
    };
    assert!(!offered(&|nth| nth * 200) && !offered(&|nth| 0xF00 - nth * nth * 11));
    assert!(
        offered(&|nth| nth * 0x111)
            && offered(&|nth| [0x321, 0x132, 0x213, 0x310][usize::from(nth / 4)] * (nth % 4 + 1))
    );
}
