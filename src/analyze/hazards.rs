//! Checks a valid stream against what the games' own decoders can take.

use super::in_place::first_collision;
use crate::decode::Stream;
use crate::decode::identify::identify;
use crate::format::limits;
use crate::{Error, Format, Inspection, Method, UnpackOptions};
use Target::{Bullfrog, GameBoy, Intel8086, KeeperFx, Motorola68000, ScummVm, Snes};

/// A decoder that games use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// ProPack's routine for the Amiga, Atari ST and Mega Drive.
    Motorola68000,
    /// ProPack's routine for 16-bit DOS.
    Intel8086,
    /// Bullfrog's DOS games.
    Bullfrog,
    /// KeeperFX, and the other ports that descend from `dernc`.
    KeeperFx,
    /// ScummVM.
    ScummVm,
    /// ProPack's routine for the SNES.
    Snes,
    /// ProPack's routine for the Game Boy.
    GameBoy,
}

impl Target {
    /// Every target.
    pub const ALL: &[Self] = &[Motorola68000, Intel8086, Bullfrog, KeeperFx, ScummVm, Snes, GameBoy];

    /// Its short name, such as `68000`.
    pub const fn name(self) -> &'static str {
        match self {
            Motorola68000 => "68000",
            Intel8086 => "8086",
            Bullfrog => "bullfrog",
            KeeperFx => "keeperfx",
            ScummVm => "scummvm",
            Snes => "snes",
            GameBoy => "gameboy",
        }
    }
}

const COUNT_CHUNKS: &[Target] = &[Intel8086, Bullfrog, ScummVm, Snes, GameBoy];
const UNPACK_IN_PLACE: &[Target] = &[Motorola68000, Intel8086, Bullfrog, ScummVm];

/// A rule that a stream breaks.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hazard {
    /// A name that does not change, such as `chunk-count`.
    pub rule: &'static str,
    /// What is wrong, with the numbers.
    pub problem: String,
    /// What to do about it.
    pub cure: &'static str,
    /// The decoders that cannot load the stream. None, if only particular games mind.
    pub targets: &'static [Target],
}

/// Lists the rules that a stream breaks: all of them, or those that matter to `target`.
pub fn hazards(stream: &[u8], options: &UnpackOptions, target: Option<Target>) -> Result<Vec<Hazard>, Error> {
    let stream = identify(stream, options)?;
    let found = Inspection::of(&stream)?;
    let mut hazards = Hazards::default();
    if found.header.has_chunks() {
        hazards.check_header(&found);
        hazards.check_chunks(&found);
        hazards.check_matches(&found);
        hazards.check_leeway(
            &stream,
            &found,
            found.header.inner_key.or(options.key).filter(|_| found.header.keyed),
            target,
        )?;
    } else {
        let kind = match found.header.format {
            Format::Old => "in the old format",
            format if format.has_blocks() => "cut into blocks",
            _ => "stored, not packed",
        };
        let cure = "repack it in method 1, unless the game shipped such streams and so has its own decoder";
        hazards.add("format", Target::ALL, format!("the stream is {kind}"), cure);
    }
    hazards.0.retain(|hazard| target.is_none_or(|target| hazard.targets.contains(&target)));
    Ok(hazards.0)
}

#[derive(Default)]
struct Hazards(Vec<Hazard>);

impl Hazards {
    fn add(&mut self, rule: &'static str, targets: &'static [Target], problem: String, cure: &'static str) {
        self.0.push(Hazard { rule, problem, cure, targets });
    }

    fn check_header(&mut self, Inspection { header, .. }: &Inspection) {
        let (stream, payload) = (header.stream_len(), header.payload_len);
        if header.method == Method::Two {
            let problem = "it is method 2, and the decoder has only method 1".into();
            self.add("method", &[KeeperFx], problem, "repack it in method 1");
        }
        if header.keyed {
            let problem = "it has a key, and the decoder takes none".into();
            self.add(
                "key",
                &[Bullfrog, KeeperFx, ScummVm, Snes, GameBoy],
                problem,
                "repack it without a key",
            );
        }
        if stream > payload {
            let problem =
                format!("it does not shrink: the stream has {stream} bytes and its payload {payload}");
            self.add(
                "does-not-shrink",
                &[Bullfrog, KeeperFx],
                problem,
                "give these games the plain file instead",
            );
        }
        if stream.max(payload) > limits::SNES_BANK {
            let bank = limits::SNES_BANK;
            let problem =
                format!("the payload has {payload} bytes and the stream {stream}, but a bank holds {bank}");
            self.add("bank", &[Snes], problem, "split the payload");
        }
    }

    fn check_chunks(&mut self, found: &Inspection) {
        let &Inspection { header, chunks, largest_chunk, last_chunk_bytes, .. } = found;
        match header.chunk_count {
            Some(_) if chunks > limits::CHUNKS => {
                let problem =
                    format!("it has {chunks} chunks, but the chunk count holds at most {}", limits::CHUNKS);
                let cure = "repack it with the default level and chunk size, or split a payload of over 8 MB";
                self.add("chunk-count", COUNT_CHUNKS, problem, cure);
            }
            Some(byte) if byte == 0 || usize::from(byte) != chunks => {
                let problem = format!("the header's chunk count is {byte}, but the true count is {chunks}");
                self.add("chunk-count", COUNT_CHUNKS, problem, "repack it");
            }
            _ => {}
        }
        if largest_chunk > limits::CHUNK_SIZE {
            let problem =
                format!("a chunk yields {largest_chunk} bytes, over the limit of {}", limits::CHUNK_SIZE);
            self.add("chunk-size", &[Intel8086], problem, "repack it");
        }
        if found.classes > limits::CLASSES {
            let problem =
                format!("a table has {} classes, over the limit of {}", found.classes, limits::CLASSES);
            self.add("classes", Target::ALL, problem, "repack it");
        }
        if found.chunks_without_groups > 0 {
            let problem =
                format!("the group count is 0 in {} of {chunks} chunks", found.chunks_without_groups);
            self.add("group-count", Target::ALL, problem, "repack it");
        }
        if header.method == Method::One && last_chunk_bytes < limits::LAST_CHUNK_BYTES {
            let least = limits::LAST_CHUNK_BYTES;
            let problem =
                format!("the last chunk starts with {last_chunk_bytes} packed bytes left, under {least}");
            self.add("last-chunk", &[KeeperFx], problem, "repack it at the default level");
        }
    }

    fn check_matches(&mut self, &Inspection { header, longest_match, farthest_distance, .. }: &Inspection) {
        let limit = limits::widest(header.method).1;
        let targets: &[_] = if header.method == Method::Two { &[Snes, GameBoy] } else { &[] };
        if longest_match > limit {
            let problem = format!("a match has {longest_match} bytes, over the limit of {limit}");
            self.add("match-length", targets, problem, "repack it");
        }
        if farthest_distance > limits::NARROW_WINDOW {
            let problem = format!("a distance of {farthest_distance} is over {}", limits::NARROW_WINDOW);
            let cure = "for Earthworm Jim and Aladdin on the Mega Drive, repack it with a window of 16384";
            self.add("window", &[], problem, cure);
        }
    }

    fn check_leeway(
        &mut self,
        stream: &Stream,
        found: &Inspection,
        key: Option<u16>,
        target: Option<Target>,
    ) -> Result<(), Error> {
        let Some(leeway) = found.header.leeway else { return Ok(()) };
        let (needed, most) = (found.strict_leeway, limits::LEEWAY);
        // The strict leeway is always enough, so only a named target is worth the proof.
        let worth_running =
            target.map_or(usize::from(leeway) < needed, |target| UNPACK_IN_PLACE.contains(&target));
        let collision = if worth_running { first_collision(stream, leeway, key.unwrap_or(0))? } else { None };
        let problem = match collision {
            Some(position) => format!(
                "the leeway is {leeway} but must be {needed}: unpacking in place overwrites unread data near \
                 payload byte {position}"
            ),
            None if usize::from(leeway) > most => format!("the leeway is {leeway}, over the limit of {most}"),
            None => return Ok(()),
        };
        let margin = if found.header.method == Method::Two { limits::METHOD2_LEEWAY_MARGIN } else { 0 };
        let cure = match needed + margin > most {
            true => "no leeway over 253 works: put data that shrinks at the payload's end, or split it",
            false => "repack it",
        };
        self.add("leeway", UNPACK_IN_PLACE, problem, cure);
        Ok(())
    }
}
