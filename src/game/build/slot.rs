//! The place of an old stream: how much room it has, and what a new stream must keep to there.

use super::job::Job;
use crate::game::model::{
    BuildSettings, Cure, Error, KeyChoice, Node, NodeId, Note, Packing, Site, Stream, sha256,
};
use crate::game::references::Links;
use crate::game::stored::decisions::Limits;
use crate::game::stream::fit::{Fit, Packed};
use crate::game::stream::landmarks::{first_stream, padding};
use crate::media::{Growth, merge, program};
use crate::{Format, Header, Keys, PackOptions, Target, UnpackOptions};
use std::ops::Range;

/// A node in which streams lie, and what is known of it.
pub(super) struct Surroundings<'a> {
    pub job: &'a Job<'a>,
    pub links: &'a Links,
    pub bytes: &'a [u8],
    pub growth: Growth,
    /// The size of the ROM's banks, if its streams keep within them.
    pub bank: Option<usize>,
    /// Its bytes that hold references, but for those that move with their stream. In order.
    pub fields: Vec<Range<usize>>,
    /// Where each thing starts that is known to be in use, in order.
    in_use: Vec<usize>,
}

impl<'a> Surroundings<'a> {
    pub fn new(job: &'a Job<'a>, links: &'a Links, bytes: &'a [u8]) -> Self {
        let sure = || links.fields().filter(|field| !field.is_doubt);
        let bank = sure().find_map(|field| field.encoding?.bank()).or(links.machine.bank);
        let is_crossed =
            |bank: &usize| links.sites.iter().any(|site| site.position % bank + site.stream_len > *bank);
        let inside = sure()
            .filter(|field| field.place.node == links.node && links.header_of(field.place.at).is_none());
        let fields = merge(inside.map(|field| field.range()).collect());

        let mut in_use: Vec<_> = (0..links.sites.len()).map(|site| links.start(site)).collect();
        in_use.extend(
            links.pointers.iter().filter(|pointer| !pointer.field.is_doubt).map(|pointer| pointer.to),
        );
        in_use.extend(fields.iter().map(|field| field.start));
        in_use.sort_unstable();
        let growth = job.walk.tree[links.node].growth();
        Self { job, links, bytes, growth, bank: bank.filter(|bank| !is_crossed(bank)), fields, in_use }
    }

    pub fn has_field(&self, range: &Range<usize>) -> bool {
        let next = self.fields.partition_point(|field| field.end <= range.start);
        self.fields.get(next).is_some_and(|field| field.start < range.end)
    }

    pub fn is_blank(&self, range: &Range<usize>) -> bool {
        padding(&self.bytes[range.clone()]) == range.len()
    }

    pub fn name(&self, site: usize) -> String {
        self.job.walk.tree.name(self.links.streams[site])
    }

    /// Where the user sees a byte of it.
    pub fn outer(&self, at: usize) -> usize {
        self.job.walk.tree.outer(crate::game::model::Place { node: self.links.node, at }).at
    }

    pub fn slot(&'a self, nth: usize) -> Slot<'a> {
        let tree = self.job.walk.tree;
        let id = self.links.streams[nth];
        let site = self.links.sites[nth];
        let stream = tree[id].stream().expect("only a stream has a site");
        let is_file = stream.is_whole || tree[self.links.node].is_listed_file();
        let follows_file = is_file && self.links.is_whole && self.growth.limit(false).is_some();
        let next = self.in_use.get(self.in_use.partition_point(|&start| start <= site.position));
        Slot {
            around: self,
            id,
            node: &tree[id],
            stream,
            site,
            settings: self.job.settings_of(id),
            limits: self.job.request.rules.limits(tree, id),
            next: next.copied().unwrap_or(self.bytes.len()),
            is_whole: follows_file || matches!(self.growth, Growth::Program(_)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub around: &'a Surroundings<'a>,
    pub id: NodeId,
    pub node: &'a Node,
    pub stream: &'a Stream,
    pub site: Site,
    pub settings: &'a BuildSettings,
    /// What the user's rules say of it.
    pub limits: Limits,
    /// Where the next thing starts that is known to be in use.
    next: usize,
    /// It is all of its node, which follows its length.
    pub is_whole: bool,
}

impl<'a> Slot<'a> {
    pub fn name(&self) -> String {
        self.around.job.walk.tree.name(self.id)
    }

    pub fn old(&self) -> &'a [u8] {
        &self.around.bytes[self.site.range()]
    }

    pub fn behind(&self) -> &'a [u8] {
        &self.around.bytes[self.site.end()..]
    }

    fn packing(&self) -> Packing {
        let shipped = self.stream.packing;
        let window = self.limits.window.or(shipped.window).filter(|&window| window > 0);
        Packing { key: self.limits.key.or(shipped.key), window, ..shipped }
    }

    pub fn pack_options(&self) -> PackOptions {
        self.packing().pack_options().level(self.settings.level()).favor_speed(self.settings.favor_speed)
    }

    /// Several keys fit the original, and the user has chosen none.
    pub fn lacks_key(&self) -> bool {
        self.stream.possible_keys.is_some() && self.packing().key.is_none()
    }

    pub fn header(&self) -> Result<Header, Error> {
        let header = Header::parse_with(self.old(), &self.stream.reading())
            .map_err(Error::at("its settings do not read its stream"))?;
        if header.stream_len() != self.site.stream_len {
            return Err(Error::refused("its length in the manifest is wrong"));
        }
        Ok(header)
    }

    pub fn old_payload(&self) -> Result<Vec<u8>, Error> {
        Ok(crate::unpack_with(self.old(), &self.stream.reading())?)
    }

    /// The game has its key in its code, so the one that was given must read the original.
    pub fn check_key(&self) -> Result<(), Error> {
        let key = self.packing().key;
        match (self.header()?.keyed, key) {
            (false, None | Some(0)) => return Ok(()),
            (false, Some(_)) => return Err(Error::refused("it is given a key, and the original has none")),
            (true, _) => {}
        }
        // With a wrong CRC, the payload that was extracted is the only evidence.
        let gives_the_payload = |key| {
            let payload = crate::unpack_with(self.old(), &self.stream.reading().key(key));
            payload.is_ok_and(|payload| sha256(&payload) == self.node.hash)
        };
        match (key, Keys::find(self.old(), &self.stream.reading())) {
            (Some(0), Ok(keys)) if keys.contains(0) && keys.count() == 1 => Ok(()),
            (Some(key @ 1..), Ok(keys)) if keys.contains(key) => Ok(()),
            (Some(key @ 1..), _) if gives_the_payload(key) => Ok(()),
            (Some(key), keys) => Err(Error::WrongKey { key, keys: KeyChoice::any_of(keys?) }),
            (None, keys) => Err(Error::KeyNotChosen { keys: KeyChoice::any_of(keys?) }),
        }
    }

    /// How many bytes behind it, up to `wanted`, hold no stream of any form and no reference.
    pub fn unused_behind(&self, wanted: usize) -> usize {
        let behind = &self.behind()[..self.next.saturating_sub(self.site.end())];
        match wanted.min(behind.len()) {
            0 => 0,
            wanted => first_stream(behind, wanted, self.stream.packing.format).unwrap_or(wanted),
        }
    }

    pub fn rest_of_bank(&self) -> usize {
        let end = self.site.end();
        self.around.bank.map_or(usize::MAX, |bank| end.next_multiple_of(bank) - end)
    }

    pub fn with_padding(&self) -> usize {
        self.site.stream_len + self.unused_behind(padding(self.behind()).min(self.rest_of_bank()))
    }

    /// The most that it may take where it is, if there is a limit.
    pub fn room(&self) -> Result<Option<usize>, Error> {
        let old_len = self.site.stream_len;
        let granted = self.limits.room.or(self.stream.room).unwrap_or(old_len);
        let growth = self.around.growth;
        let room = match (growth, growth.limit(self.settings.relocate)) {
            (Growth::Program(limits), _) => limits.resizable.is_none().then_some(old_len),
            (_, Some(most)) if self.is_whole => self.room_of_file(most, granted),
            _ => Some(self.room_among_others(granted)?),
        };
        Ok(if self.settings.keep_length {
            Some(room.map_or(old_len, |room| room.min(old_len)))
        } else {
            room
        })
    }

    fn room_of_file(&self, most: usize, granted: usize) -> Option<usize> {
        let on_disk =
            (most < usize::MAX).then(|| most.saturating_sub(self.behind().len()).max(self.with_padding()));
        let by_rule = (granted != self.site.stream_len).then_some(granted);
        on_disk.into_iter().chain(by_rule).min()
    }

    fn room_among_others(&self, room: usize) -> Result<usize, Error> {
        let old_len = self.site.stream_len;
        if room > old_len + self.behind().len() {
            return Err(Error::RoomPastEnd { room, most: old_len + self.behind().len() });
        }
        let most = old_len + self.unused_behind(room.saturating_sub(old_len));
        if room > most {
            return Err(Error::RoomTaken { room, most });
        }
        Ok(if self.settings.use_padding { room.max(self.with_padding()) } else { room })
    }

    /// For a stream that is all of its node: the length up to which the bytes behind it stay where they are.
    pub fn room_before_tail(&self) -> Option<usize> {
        (self.is_whole && !self.behind().is_empty()).then(|| self.with_padding())
    }

    pub fn must_keep_length(&self) -> bool {
        let is_fixed_program =
            matches!(self.around.growth, Growth::Program(program::Limits { resizable: None, .. }));
        self.settings.keep_length || is_fixed_program
    }

    pub fn can_be_unpacked(&self) -> bool {
        self.is_whole && !matches!(self.around.growth, Growth::Program(_))
    }

    /// Gives a stream the leeway that the unpacking code of its program needs, if it lies in one.
    pub fn fit_to_program(&self, stream: &mut std::sync::Arc<[u8]>) -> Result<(), Error> {
        if let Growth::Program(limits) = self.around.growth {
            fit_to_program(std::sync::Arc::make_mut(stream), &self.header()?, &self.pack_options(), limits)?;
        }
        Ok(())
    }

    /// Fails if the game could not load a new stream. Otherwise it returns what could go wrong.
    pub fn check(&self, stream: &[u8]) -> Result<Vec<Note>, Error> {
        let settings = self.pack_options();
        let job = self.around.job;
        let mut machines = [self.around.links.machine].into_iter().chain(job.machine_of_rom);
        let console = machines.find(|machine| machine.console.is_some());
        let known = console.map_or(job.request.known_target, |machine| machine.target);
        // The game has loaded what was shipped, so its decoder does not mind the rules which that broke.
        let tolerated = match (self.settings.target, known) {
            (None, Some(_)) => crate::hazards(self.old(), &self.stream.reading(), known).unwrap_or_default(),
            _ => Vec::new(),
        };
        let fit = Fit {
            target: self.settings.target.or(known),
            original: Some(self.header()?),
            tolerated: &tolerated,
            is_in_cartridge: console.is_some(),
            ..Fit::default()
        };
        let mut packed = Packed { stream: stream.into(), level: settings.level, notes: Vec::new() };
        match fit.check(&mut packed, &settings) {
            Err(Error::NotLoadable { target, hazards, .. }) => {
                let helps =
                    self.can_be_unpacked() && hazards.iter().any(|hazard| hazard.rule == "does-not-shrink");
                Err(Error::NotLoadable {
                    target,
                    hazards,
                    cures: Vec::from_iter(helps.then_some(Cure::Unpacked)),
                })
            }
            checked => checked.map(|()| packed.notes),
        }
    }

    /// A stream this close behind another may be found by adding the length and rounding up.
    pub fn has_stream_behind(&self) -> bool {
        let formats =
            [Format::Standard, self.stream.packing.format].map(|format| UnpackOptions::new().format(format));
        let is_stream = |bytes: &[u8]| {
            formats
                .iter()
                .any(|format| Header::parse_with(bytes, format).is_ok_and(|header| header.packed_len > 0))
        };
        (0..4).filter_map(|gap| self.behind().get(gap..)).any(is_stream)
    }
}

/// Holds a stream to what the unpacking code of its program was written for.
fn fit_to_program(
    stream: &mut [u8],
    old: &Header,
    settings: &PackOptions,
    limits: program::Limits,
) -> Result<(), Error> {
    let new = Header::parse_with(stream, &settings.reading())?;
    let payload = new.payload_len;
    let refusal = match limits.resizable {
        None if payload != old.payload_len => Some(format!(
            "this program's unpacking code needs a payload of exactly {} bytes, not {payload}",
            old.payload_len
        )),
        Some((most, _)) if payload > most => {
            Some(format!("this program has memory for {most} bytes, not {payload}"))
        }
        Some((_, code)) if new.stream_len() + code > payload => {
            Some("a packed program must shrink by more than its unpacking code".into())
        }
        _ => None,
    };
    if let Some(reason) = refusal {
        return Err(Error::refused(reason));
    }
    if new.leeway.is_some_and(|leeway| usize::from(leeway) > limits.leeway) {
        stream[new.len() - 2] = limits.leeway as u8;
        let hazards = crate::hazards(stream, &settings.reading(), Some(Target::Bullfrog))?;
        if hazards.iter().any(|hazard| hazard.rule == "leeway") {
            let reason = "the program would overwrite itself as it unpacks: put data that shrinks at the payload's end";
            return Err(Error::refused(reason));
        }
    }
    Ok(())
}
