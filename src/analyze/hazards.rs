//! Checks a valid stream against what the games' own decoders can take.

use super::in_place::{bytes_below_buffer, first_collision};
use super::targets::Target::{self, Bullfrog, Intel8086, KeeperFx, Mips, Motorola68000};
use super::targets::*;
use crate::decode::Stream;
use crate::decode::identify::identify;
use crate::format::limits;
use crate::{Error, Format, Header, Inspection, Method, UnpackOptions};
use alloc::{string::String, vec::Vec};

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
        hazards.check_wrapper(found.header.format);
        hazards.check_header(&found.header);
        hazards.check_sizes(&found.header, target);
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

    fn check_wrapper(&mut self, format: Format) {
        let (targets, problem) = match format {
            Format::ChangedSignature(_) => (CHECK_SIGNATURE, "it does not start with RNC"),
            Format::ByteSum => (CHECK_CRCS, "it has a byte sum in place of the CRCs"),
            Format::LittleEndian => (READ_LENGTHS, "its lengths are little-endian"),
            Format::KeyInside => (Target::ALL, "it has its key among its packed bits"),
            Format::Standard => return,
            _ => (Target::ALL, "it lacks some of the header"),
        };
        let cure = "repack it in the standard format, unless the game shipped such streams and so has its own decoder";
        self.add("signature", targets, problem.into(), cure);
    }

    fn check_header(&mut self, header: &Header) {
        if header.method == Method::Two {
            let problem = "it is method 2, and the decoder has only method 1".into();
            self.add("method", &[KeeperFx, Mips], problem, "repack it in method 1");
        }
        if header.keyed {
            let problem = "it has a key, and the decoder takes none".into();
            self.add("key", TAKE_NO_KEY, problem, "repack it without a key");
        }
    }

    fn check_sizes(&mut self, header: &Header, target: Option<Target>) {
        let (stream, payload) = (header.stream_len(), header.payload_len);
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
        if let below @ 1.. = bytes_below_buffer(header) {
            let problem =
                format!("it does not shrink enough: moving the stream writes {below} bytes below the buffer");
            self.add(
                "does-not-shrink",
                &[Motorola68000],
                problem,
                "give the game the plain file, which the routine leaves alone",
            );
        }
        if payload == 0 {
            let problem = "the payload is empty, and the decoder's CRC loop then never ends".into();
            self.add("does-not-shrink", &[Intel8086], problem, "give the payload at least one byte");
        }
        let sizes = [
            ("bank", "stream", stream, STREAM_BANKS, "a bank"),
            ("bank", "payload", payload, PAYLOAD_BANKS, "a bank"),
            ("memory", "payload", payload, MEMORY, "the machine's memory"),
        ];
        for (rule, part, size, limits, holder) in sizes {
            if let Some((targets, limit)) = limits.passed(size, target) {
                self.add(
                    rule,
                    targets,
                    format!("the {part} has {size} bytes, but {holder} holds at most {limit}"),
                    "split the payload",
                );
            }
        }
    }

    fn check_chunks(&mut self, found: &Inspection) {
        let &Inspection { header, chunks, largest_chunk, last_chunk_bytes, .. } = found;
        // Method 2 has an end mark. Only of Bullfrog's decoder is it not known that it goes by that.
        let counting = if header.method == Method::One { COUNT_CHUNKS } else { &[Bullfrog] };
        match header.chunk_count {
            Some(_) if chunks > limits::CHUNKS => {
                let problem =
                    format!("it has {chunks} chunks, but the chunk count holds at most {}", limits::CHUNKS);
                let cure = "repack it with the default level and chunk size, or split a payload of over 8 MB";
                self.add("chunk-count", counting, problem, cure);
            }
            Some(byte) if byte == 0 || usize::from(byte) != chunks => {
                let problem = format!("the header's chunk count is {byte}, but the true count is {chunks}");
                self.add("chunk-count", counting, problem, "repack it");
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
            self.add("classes", HAVE_16_CLASSES, problem, "repack it");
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
        let targets: &[_] = if header.method == Method::Two { EIGHT_BIT } else { &[] };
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
        let (targets, problem) = match collision {
            Some(position) => (
                UNPACK_IN_PLACE,
                format!(
                    "the leeway is {leeway} but must be {needed}: unpacking in place overwrites unread data near \
                 payload byte {position}"
                ),
            ),
            None if usize::from(leeway) > most => {
                (&[Motorola68000][..], format!("the leeway is {leeway}, over the limit of {most}"))
            }
            None => return Ok(()),
        };
        let margin = if found.header.method == Method::Two { limits::METHOD2_LEEWAY_MARGIN } else { 0 };
        let cure = match needed + margin > most {
            true => "no leeway over 253 works: put data that shrinks at the payload's end, or split it",
            false => "repack it",
        };
        self.add("leeway", targets, problem, cure);
        Ok(())
    }
}
