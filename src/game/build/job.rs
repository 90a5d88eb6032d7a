//! What every step of one build can see.

use super::check::Evidence;
use super::checksum::Cartridge;
use crate::game::model::{
    BuildSettings, Certainty, Checksum, Error, Hash, Machine, NodeId, Place, Reference, Report, Tree,
};
use crate::game::references::{Claims, Links, is_file};
use crate::game::stored::rules::Rules;
use crate::game::walk::Walk;
use crate::media::bundle::Member;
use crate::progress::Tracker;
use crate::{Level, Target, Watcher};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

/// The files that each disk or bundle gains.
pub(crate) type NewFiles = BTreeMap<NodeId, Vec<Member>>;

#[derive(Clone, Copy)]
pub(crate) struct PackedSize {
    pub bytes: usize,
    pub room: Option<usize>,
}

/// The length of each stream that a build has packed, and its room, in bytes. It is filled even if the build fails.
pub(crate) type Sizes = Mutex<HashMap<NodeId, PackedSize>>;

/// What a build is asked for beside the edits.
pub(crate) struct Request<'a> {
    pub settings: BuildSettings,
    /// The settings of the edits that came from mods, and of the payloads around those.
    pub mod_settings: HashMap<NodeId, BuildSettings>,
    /// The decoder that the game has, where no setting names one and no ROM's header does.
    pub known_target: Option<Target>,
    /// Pack every stream again, edited or not.
    pub repack: bool,
    pub watcher: Option<Watcher<'a>>,
    pub rules: Rules<'a>,
    pub claims: Claims,
    pub new_files: NewFiles,
    /// This stream goes to that offset.
    pub by_hand: Option<(NodeId, usize)>,
    pub sizes: &'a Sizes,
}

/// A stream that was packed, before any padding.
#[derive(Clone)]
pub(super) struct NewStream {
    pub bytes: Arc<[u8]>,
    pub level: Level,
    pub payload_len: usize,
}

/// All that decides the bytes of a [`NewStream`].
#[derive(PartialEq, Eq, Hash)]
pub(super) struct CacheKey {
    pub stream: NodeId,
    pub payload: Hash,
    pub room: Option<usize>,
    pub may_move: bool,
    pub level: Level,
}

/// A field that must follow its stream.
#[derive(Clone, PartialEq)]
pub(super) struct Field {
    /// The asset that it leads to.
    pub owner: NodeId,
    pub place: Place,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub certainty: Certainty,
}

impl Field {
    pub fn failure(&self, tree: &Tree, what: &str) -> Error {
        let at = tree.outer(self.place).at;
        Error::at(tree.name(self.owner))(Error::refused(format!("its reference at {at:#x} {what}")))
    }
}

pub(super) struct Job<'a> {
    pub walk: Walk<'a>,
    pub request: &'a Request<'a>,
    pub tracker: Tracker<'a>,
    /// The plain bytes of the image, which offsets, a new size and a checksum are meant for.
    pub rom: Option<NodeId>,
    /// The machine that those are for, if an edit lies deep inside them.
    pub machine_of_rom: Option<&'static Machine>,
    /// The ROMs whose own bytes were edited, as they were before.
    pub edited_cartridges: HashMap<NodeId, Cartridge>,
    /// What leads to the streams of each node that was searched for.
    pub links: HashMap<NodeId, Links>,
    /// The sure fields among those, each with its stream, by the node that they lie in.
    pub references_in: HashMap<NodeId, Vec<(NodeId, Reference)>>,
    /// The fields that hold the length of each plain file that was edited.
    pub lengths_of_files: HashMap<NodeId, Vec<Reference>>,
    /// The fields in each node that the round before asked for.
    pub fields: HashMap<NodeId, Vec<Field>>,
    /// The nodes that this round must close.
    pub dirty: HashSet<NodeId>,
    /// A disk was full, so its files should gain as few bytes as can be.
    pub spares_the_disk: bool,
    /// Nothing is packed twice, however many rounds it takes.
    pub cache: Mutex<HashMap<CacheKey, NewStream>>,
}

impl<'a> Job<'a> {
    pub fn new(walk: Walk<'a>, request: &'a Request<'a>) -> Result<Self, Error> {
        let settings = &request.settings;
        let image = walk.tree.image();
        let rom = image.and_then(|image| walk.tree.plain_bytes_of(image));
        match image {
            None if settings.fixes_checksum() || settings.gives_space() => {
                let reason =
                    "a checksum, free space and a new size are for an image, and this game is a folder";
                return Err(Error::refused(reason));
            }
            Some(image) if settings.fixes_checksum() && rom.is_none() => {
                let media = walk.tree[image].media_names.join(" with ");
                return Err(Error::refused(format!("it is a {media}, and only a ROM has a checksum to fix")));
            }
            _ => {}
        }
        let mut job = Self {
            walk,
            request,
            tracker: Tracker::new(request.watcher),
            rom,
            machine_of_rom: None,
            edited_cartridges: HashMap::new(),
            links: HashMap::new(),
            references_in: HashMap::new(),
            lengths_of_files: HashMap::new(),
            fields: HashMap::new(),
            dirty: HashSet::new(),
            spares_the_disk: false,
            cache: Mutex::default(),
        };
        let has_deep_edit = walk.edits.keys().any(|&id| Some(walk.tree[id].parent) != rom);
        let machine =
            walk.unedited().map(rom.filter(|_| has_deep_edit), |seen| Ok(Machine::of(seen.bytes)))?.pop();
        job.machine_of_rom = machine.map(|(_, machine)| machine);
        let edited = walk.edits.keys().copied().filter(|&id| walk.tree[id].asset.is_none());
        let cartridges =
            walk.unedited().map(edited, |seen| Cartridge::read(seen.bytes, job.checksum_of(seen.id)))?;
        job.edited_cartridges = cartridges.into_iter().filter_map(|(id, rom)| Some((id, rom?))).collect();
        Ok(job)
    }

    pub fn settings_of(&self, id: NodeId) -> &BuildSettings {
        self.request.mod_settings.get(&id).unwrap_or(&self.request.settings)
    }

    /// What the user says of a node's checksum.
    pub fn checksum_of(&self, id: NodeId) -> Option<Checksum> {
        self.request
            .settings
            .checksum
            .filter(|&checksum| checksum == Checksum::Untouched || self.rom == Some(id))
    }

    /// The plain files whose edits have another length, and that no search has been made for.
    pub fn resized_files(&self) -> Vec<NodeId> {
        let tree = self.walk.tree;
        let resized =
            self.walk.edits.iter().filter(|&(&id, bytes)| bytes.len() != tree[id].len).map(|(&id, _)| id);
        resized
            .filter(|&id| {
                is_file(tree, id) && tree[id].container.is_none() && !self.lengths_of_files.contains_key(&id)
            })
            .collect()
    }

    pub fn mark_dirty(&mut self) {
        let tree = self.walk.tree;
        let request = self.request;
        let mut changed: Vec<_> = self
            .walk
            .edits
            .keys()
            .chain(self.fields.keys())
            .chain(request.new_files.keys())
            .copied()
            .collect();
        changed.extend(request.by_hand.map(|(stream, _)| stream));
        if request.repack {
            changed.extend(tree.payloads());
        }
        if request.settings.fixes_checksum() {
            changed.extend(self.rom);
        }
        self.dirty = changed.into_iter().flat_map(|id| tree.ancestors(id)).collect();
    }

    /// Takes the fields that a round asked for. It returns whether they need another round.
    pub fn take_fields(&mut self, asked: Vec<Field>) -> bool {
        let mut by_node: HashMap<_, Vec<_>> = HashMap::new();
        asked.into_iter().for_each(|field| by_node.entry(field.place.node).or_default().push(field));
        let are_new = by_node != self.fields;
        self.fields = by_node;
        are_new
    }

    pub fn may_help_to_spare_the_disk(&self, error: &Error) -> bool {
        let may_move = self
            .request
            .mod_settings
            .values()
            .chain([&self.request.settings])
            .any(|settings| settings.relocate);
        let is_full = error.causes().iter().any(|(_, cause)| matches!(cause, Error::DiskFull { .. }));
        is_full && may_move
    }
}

/// What closing some nodes gave beside their bytes.
#[derive(Default)]
pub(super) struct Effects {
    /// They no longer unpack to what they did.
    pub is_edited: bool,
    pub report: Report,
    /// The fields in other nodes that must follow.
    pub fields: Vec<Field>,
    pub evidence: Evidence,
}

impl Effects {
    pub fn absorb(&mut self, other: Self) {
        self.is_edited |= other.is_edited;
        self.report.append(other.report);
        self.fields.extend(other.fields);
        self.evidence.absorb(other.evidence);
    }
}
