//! RNCA archives. A member may take any length, and those behind it move.

use super::{Changed, Effects, Growth, Opened, Part, Refusal, Volume};
use crate::Archive;
use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) const ID: &str = "rnca";

struct Members {
    directory: Archive,
    places: Vec<Range<usize>>,
}

pub(super) fn open(image: &[u8]) -> Option<Opened> {
    let directory = Archive::parse(image).ok()?;
    let start = directory.relocated(|offset| offset as u32).len();
    // Members may share a stream, which then has the first one's name.
    let inside =
        directory.members().iter().rev().filter(|member| (start..image.len()).contains(&member.offset));
    let names: BTreeMap<_, _> =
        inside.map(|member| (member.offset, member.path.replace('\\', "/"))).collect();
    let ends = names.keys().skip(1).copied().chain([image.len()]);
    let places: Vec<_> = names.keys().zip(ends).map(|(&start, end)| start..end).collect();
    let part =
        |(path, place): (String, &Range<usize>)| Part::new(Some(path), vec![place.clone()], Growth::FREE);
    let parts = names.into_values().zip(&places).map(part).collect();
    let structure = std::iter::once(0..start).collect();
    Some(Opened { structure, ..Opened::new("RNCA archive", Members { directory, places }, parts) })
}

impl Volume for Members {
    fn put(&self, image: &mut Vec<u8>, changed: Changed, _: &mut Effects) -> Result<(), Refusal> {
        let mut spliced = Vec::with_capacity(image.len());
        // Where each stretch behind a change starts, before and after.
        let mut stretches = vec![(0, 0)];
        for (index, bytes) in changed {
            spliced.extend(&image[stretches[stretches.len() - 1].0..self.places[index].start]);
            spliced.extend(bytes);
            stretches.push((self.places[index].end, spliced.len()));
        }
        spliced.extend(&image[stretches[stretches.len() - 1].0..]);
        u32::try_from(spliced.len())
            .or(Err(Refusal::Because("the archive's directory cannot hold the new offsets")))?;
        let directory = self.directory.relocated(|offset| {
            let (old, new) = stretches[stretches.partition_point(|&(old, _)| old <= offset) - 1];
            (offset - old).wrapping_add(new) as u32
        });
        spliced[..directory.len()].copy_from_slice(&directory);
        *image = spliced;
        Ok(())
    }
}
