//! Looks at the bytes of one asset, for what the rules leave open.

use super::naming::Directory;
use crate::assets::detect::{self, Candidate, Hardware, Neighbours, Seams};
use crate::assets::kinds::{Clues, KINDS, Map, Palette, Picture, Sound, Sprites, Strings, Text};
use crate::assets::{
    Colours, Form, Image, Kind, Material, PalettePlace, PaletteRule, Rgb, iff_palette, sheet, signed_form,
};
use crate::game::model::{Edits, Error, Machine, NodeId, ROOT, Tree};
use crate::game::walk::{Seen, Walk};
use crate::media::little_endian;
use std::collections::HashMap;

/// A larger asset that a rule names as a palette only has one somewhere in it.
const LARGEST_PALETTE: usize = 1024;

/// What was seen in one node.
#[derive(Default)]
pub(super) struct Look {
    /// With the rules.
    pub form: Form,
    /// What of that was found just now, and is to be written down.
    pub guess: Option<Form>,
    pub neighbours: Option<Neighbours>,
    /// What may be palettes inside it.
    pub candidates: Vec<Candidate>,
    /// Its bytes, if it is small enough to be a palette.
    pub small: Option<Vec<u8>>,
    /// Its strings lie in a program.
    pub has_code: bool,
    /// The ways in which it may be a map that still lacks its tiles, and the names of files in front of its cells.
    pub seams: Vec<Seams>,
    pub names: Vec<String>,
}

impl Look {
    pub fn colours(&self) -> Vec<Rgb> {
        self.form.settings::<Palette>().read(self.small.as_deref().unwrap_or_default())
    }
}

pub(super) struct Looker<'a> {
    pub directory: &'a Directory<'a>,
    /// What the rules say of each node.
    pub ruled: &'a HashMap<NodeId, Form>,
    indexes: Edits,
    hardware: HashMap<NodeId, Hardware>,
}

/// The machine that each of the game's files is for.
fn hardware(walk: Walk) -> Result<HashMap<NodeId, Hardware>, Error> {
    let tree = walk.tree;
    let is_of_atari = |id: NodeId| {
        let name = tree[id].inner_path().unwrap_or_default().to_lowercase();
        [".st", ".msa", ".prg", ".tos"].iter().any(|extension| name.ends_with(extension))
    };
    let words = if tree.descendants(ROOT).any(is_of_atari) { Colours::Atari } else { Colours::Amiga };
    let mut all: HashMap<_, _> =
        tree[ROOT].children.iter().map(|&file| (file, Hardware { words, tiles: &[] })).collect();
    let roms =
        tree.descendants(ROOT).filter(|&id| tree[id].is_file()).filter_map(|file| tree.plain_bytes_of(file));
    for (id, machine) in
        walk.map(roms.filter(|&id| tree[id].has_streams()), |seen| Ok(Machine::of(seen.bytes)))?
    {
        if let Some(words) = machine.colours {
            all.insert(tree.file_of(id), Hardware { words, tiles: machine.tiles });
        }
    }
    Ok(all)
}

impl<'a> Looker<'a> {
    pub fn new(
        walk: Walk,
        directory: &'a Directory,
        ruled: &'a HashMap<NodeId, Form>,
    ) -> Result<Self, Error> {
        let mut looker = Self { directory, ruled, indexes: Edits::new(), hardware: hardware(walk)? };
        looker.indexes = walk.fetch(ruled.keys().filter_map(|&id| looker.index_of(id)))?;
        Ok(looker)
    }

    fn tree(&self) -> &Tree {
        self.directory.tree
    }

    pub fn hardware(&self, id: NodeId) -> Hardware {
        self.hardware[&self.tree().file_of(id)]
    }

    fn index_of(&self, id: NodeId) -> Option<NodeId> {
        self.directory.find_other(id, self.ruled.get(&id)?.settings::<Sprites>().index_name())
    }

    fn index_bytes(&self, id: NodeId) -> &[u8] {
        self.index_of(id).and_then(|index| self.indexes.get(&index)).map_or(&[], Vec::as_slice)
    }

    /// The pixels of a node in some form. The sprites of a bank come side by side.
    pub fn image(&self, seen: Seen, form: &Form) -> Option<Image> {
        let index = Some(Material::new(form, self.index_bytes(seen.id)));
        let images = Material { others: &index, ..Material::new(form, seen.bytes) }.images().ok()?;
        Some(sheet::arranged(images).0)
    }

    /// Whether the rules leave anything that its bytes could tell.
    pub fn wants(&self, id: NodeId) -> bool {
        let node = &self.tree()[id];
        match self.ruled.get(&id) {
            Some(form) if form.is::<Sound>() || form.is::<Text>() => node.looks_like.is_some(),
            Some(_) => true,
            None => node.container.is_none() || node.has_streams(),
        }
    }

    pub fn look(&self, seen: Seen) -> Look {
        let ruled = self.ruled.get(&seen.id).cloned().unwrap_or_default();
        if self.tree()[seen.id].asset.is_none() {
            // Most of a file that holds streams is no one thing, so only a rule can say what it is.
            return self.look_with(seen, ruled, None);
        }
        let (mut form, guess) = match self.by_signature(seen, &ruled) {
            Some(signed) => (signed, None),
            None => {
                let guess = self.guess(seen, &ruled);
                (guess.clone().unwrap_or_default().with(&ruled), guess)
            }
        };
        let picture: Picture = form.settings();
        let is_described = picture.layout.is_some() || picture.width.is_some();
        if is_described && form.kind.is_none() && form.cut().is_none() {
            form.kind = Some(Kind::of::<Picture>());
        }
        let mut look = self.look_with(seen, self.sized_by_header(seen, form), guess);
        self.look_for_map(seen, &ruled, &mut look);
        look
    }

    /// Whether no rule says how a node is read.
    pub fn is_unruled(&self, id: NodeId) -> bool {
        self.ruled.get(&id) == Some(&Form::default()) && self.tree()[id].looks_like.is_none()
    }

    /// What files of one kind have in common: their length and their extension.
    pub fn family(&self, id: NodeId) -> (usize, Option<String>) {
        let node = &self.tree()[id];
        let path = node.asset.as_deref().unwrap_or_default();
        (node.len, path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()))
    }

    fn look_for_map(&self, seen: Seen, ruled: &Form, look: &mut Look) {
        let hardware = self.hardware(seen.id);
        let outlines = if ruled.is::<Map>() {
            let map: Map = ruled.settings();
            let is_open = map.tile_sets().is_empty() || map.width.is_none() && map.height.is_none();
            Vec::from_iter(is_open.then(|| detect::ruled_outline(seen.bytes, &map)).flatten())
        } else if self.is_unruled(seen.id) && (look.form.kind.is_none() || look.form.is::<Picture>()) {
            detect::outlines(seen.bytes, hardware)
        } else {
            Vec::new()
        };
        let header_len = outlines.first().and_then(|outline| outline.map.skip).unwrap_or(0);
        let words =
            seen.bytes[..header_len].split(|byte| !byte.is_ascii_graphic()).filter(|word| word.len() > 3);
        look.names = words.map(|word| String::from_utf8_lossy(word).into()).collect();
        look.seams = outlines.into_iter().map(|outline| Seams::new(outline, ruled, hardware)).collect();
    }

    /// What there is to see in a node whose form is settled.
    pub fn look_with(&self, seen: Seen, form: Form, guess: Option<Form>) -> Look {
        let mut look = Look { form, guess, ..Look::default() };
        look.has_code = look.form.is::<Strings>() && crate::media::program::has_code(seen.bytes);
        let may_hide_palettes =
            look.form.kind.is_none() || look.form.is::<Strings>() || look.form.suffix().is_none();
        if seen.bytes.len() <= LARGEST_PALETTE || look.form.is::<Palette>() {
            look.small = Some(seen.bytes.into());
        } else if may_hide_palettes {
            look.candidates = detect::candidates(seen.bytes, self.hardware(seen.id).words);
        }
        if look.form.has_own_pixels() && !look.form.is_iff() {
            look.neighbours = self.image(seen, &look.form).as_ref().map(Neighbours::of);
            if self.has_blank_palette(seen, &look.form) {
                look.form.set("palette", None::<PaletteRule>);
            }
            if look.form.palette().is_none() {
                let palette = self.palette_beside_stream(seen, &look);
                look.guess
                    .iter_mut()
                    .chain([&mut look.form])
                    .for_each(|form| form.set("palette", palette.as_ref()));
            }
        }
        look
    }

    /// A head that is all zeros is not where the game takes its colours from.
    fn has_blank_palette(&self, seen: Seen, form: &Form) -> bool {
        let Some(PaletteRule::At(place @ PalettePlace { within: None, .. })) = form.palette() else {
            return false;
        };
        let place = PalettePlace { count: place.count.or(Some(1 << form.depth())), ..place };
        seen.bytes.get(place.stretch()).is_some_and(|stored| stored.iter().all(|&byte| byte == 0))
    }

    fn by_signature(&self, seen: Seen, ruled: &Form) -> Option<Form> {
        let node = &self.tree()[seen.id];
        let looks_like = if node.is_part() {
            crate::game::read::kinds::looks_like(seen.bytes)
        } else {
            node.looks_like.as_deref()
        };
        let mut signed = looks_like.and_then(signed_form).filter(|_| ruled.cut().is_none())?;
        let layout_of = |form: &Form| form.settings::<Picture>().layout;
        let is_overruled = match ruled.kind {
            None => signed.is::<Text>() && detect::strings(seen.bytes).is_some(),
            kind if kind != signed.kind => true,
            _ => layout_of(ruled).is_some() && layout_of(ruled) != layout_of(&signed),
        };
        if signed.is::<Picture>() {
            signed.set("palette", iff_palette(seen.bytes).map(PaletteRule::At));
        }
        (!is_overruled).then(|| signed.with(ruled))
    }

    /// How the bytes are best read, as far as that agrees with the kind that a rule gives.
    fn guess(&self, Seen { id, bytes, .. }: Seen, ruled: &Form) -> Option<Form> {
        let node = &self.tree()[id];
        let clues = Clues {
            name: &node.short_name().rsplit('/').next().unwrap_or_default().to_lowercase(),
            hardware: self.hardware(id),
            is_ruled: ruled.kind.is_some(),
            has_signature: node.looks_like.is_some(),
            index: self.index_bytes(id),
        };
        match ruled.kind {
            Some(kind) => kind.guess(ruled, bytes, &clues),
            None if ruled.cut().is_some() => None,
            None => KINDS.iter().rev().find_map(|kind| kind.guess(ruled, bytes, &clues)),
        }
    }

    /// For a game that keeps a picture's size in front of its stream. If that does not fit, it is no picture.
    fn sized_by_header(&self, seen: Seen, mut form: Form) -> Form {
        let Picture { width, width_at, height_at, .. } = form.settings();
        form.set("width-at", None::<usize>);
        form.set("height-at", None::<usize>);
        let (Some(width_at), None) = (width_at, width) else { return form };
        let position = self.tree()[seen.id].stream().map_or(0, |stream| stream.position);
        let word = |back: usize| position.checked_sub(back).map_or(0, |at| little_endian(seen.parent, at, 2));
        let width = word(width_at);
        let factors: Vec<_> = height_at.into_iter().flatten().map(word).collect();
        let area = factors.iter().fold(width, |area, &factor| area.saturating_mul(factor));
        let sized = match factors[..] {
            _ if width == 0 => return Form::default(),
            [_, ..] if area != seen.bytes.len() => return Form::default(),
            [height, frames] => detect::with_frames(form.settings(), frames, [width, height]),
            _ => Picture { width: Some(width), ..Picture::default() },
        };
        let kind = form.kind;
        let mut form = form.with(&Form::of(&sized));
        form.kind = kind;
        form
    }

    fn palette_beside_stream(&self, seen: Seen, look: &Look) -> Option<PaletteRule> {
        let tree = self.tree();
        let parent = tree[seen.id].parent;
        let stream_site = tree[seen.id].stream()?.site(0);
        let siblings = &tree[parent].children;
        let site = |nth: usize| Some(tree[*siblings.get(nth)?].stream()?.site(0));
        let nth = siblings.partition_point(|&id| {
            tree[id].stream().is_some_and(|stream| stream.position < stream_site.position)
        });
        let depth = look.form.depth();
        let words = self.hardware(seen.id).words;
        let shortest = 2 << depth.min(5);
        let reach = (3 << depth.min(8)) + 8;
        let start = nth.checked_sub(1).and_then(site).map_or(0, |before| before.end());
        let end = site(nth + 1).map_or(seen.parent.len(), |next| next.position);
        let mut in_front = start.max(stream_site.position.saturating_sub(reach))..stream_site.position;
        let mut behind = stream_site.end()..end.min(stream_site.end() + reach);
        // A palette between two streams belongs to the one that the first or the last stream tells.
        let first_has_one = site(0)?.position >= shortest;
        let last_has_one = seen.parent.len().saturating_sub(site(siblings.len() - 1)?.end()) >= shortest;
        match (first_has_one, last_has_one) {
            (true, false) => behind = 0..0,
            (false, true) => in_front = 0..0,
            _ => {}
        }
        let mut place =
            detect::palette_among(seen.parent, [in_front, behind], depth, words, look.neighbours.as_ref()?)?;
        place.within = Some(self.directory.short_name(parent)?.into());
        Some(PaletteRule::At(place))
    }
}
