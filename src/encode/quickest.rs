//! `favor_speed`: finds how much load time may count before the stream outgrows its room.

use super::cycles::Weight;
use super::pack_at;
use super::write::Written;
use crate::progress::Tracker;
use crate::{Error, Level, PackOptions};

/// The weight that usually brings a stream to ProPack's size. The search starts there.
const FIRST_GUESS: Weight = Weight(200);

/// It ends when the weight is known to within this share. That leaves about 0.3% of the cycles unsaved.
const PRECISION: u32 = 24;

/// In-place decoders need a stream to be this much shorter than its payload.
const LEAST_SAVING: usize = 16;

/// The stream with the highest weight that fits. If `smallest` does not fit, it is the result.
pub(super) fn pack(
    payload: &[u8],
    options: &PackOptions,
    smallest: Written,
    tracker: &Tracker,
) -> Result<Written, Error> {
    let propack = pack_at(Level::ProPack, Weight::NONE, payload, options, tracker)?;
    let room = options.room.unwrap_or(propack.len()).min(payload.len().saturating_sub(LEAST_SAVING));
    let breaches = smallest.breaches();
    let fits = |stream: &Written| stream.len() <= room && stream.breaches() <= breaches;
    if !fits(&smallest) {
        return Ok(if propack.len() < smallest.len() && propack.breaches() <= breaches {
            propack
        } else {
            smallest
        });
    }
    let (mut best, mut fitting, mut too_high) = (smallest, 0, Weight::MOST.0 + 1);
    let mut weight = FIRST_GUESS;
    while too_high - fitting > 1 + fitting / PRECISION {
        let stream = pack_at(options.level, weight, payload, options, tracker)?;
        if fits(&stream) {
            (best, fitting) = (stream, weight.0);
        } else {
            too_high = weight.0;
        }
        // Halve or double until both ends are known.
        weight = Weight((2 * weight.0).min(fitting.midpoint(too_high)));
    }
    Ok(best)
}
