//! Looks at the bytes of one asset, for what the rules leave open.

use super::naming::Directory;
use crate::assets::detect::{self, Candidate, Hardware, Neighbours};
use crate::assets::{
    Colours, Form, Kind, Layout, Material, PaletteRule, Rgb, iff_palette, palette, sheet, signed_form,
    sprites,
};
use crate::game::model::{Edits, Error, Machine, NodeId, ROOT, Tree};
use crate::game::walk::{Seen, Walk};
use crate::media::little_endian;
use std::collections::HashMap;

/// The index that a bank of sprites may have.
pub(super) const USUAL_INDEX: &str = "*.tab";

/// A larger asset that a rule names as a palette only has one somewhere in it.
const LARGEST_PALETTE: usize = 1024;

/// The extensions of tables and maps. Such a file is a picture only if it has a screen's size.
const NO_PICTURES: [&str; 6] = [".tab", ".tbl", ".rel", ".map", ".col", ".lev"];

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
}

impl Look {
    pub fn colours(&self) -> Vec<Rgb> {
        palette::read(&self.form, self.small.as_deref().unwrap_or_default())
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

    pub fn index_of(&self, id: NodeId) -> Option<NodeId> {
        self.directory.find_other(id, self.ruled.get(&id)?.index.as_deref().unwrap_or(USUAL_INDEX))
    }

    pub fn index_bytes(&self, id: NodeId) -> &[u8] {
        self.index_of(id).and_then(|index| self.indexes.get(&index)).map_or(&[], Vec::as_slice)
    }

    /// Whether the rules leave anything that its bytes could tell.
    pub fn wants(&self, id: NodeId) -> bool {
        let has_plain_bytes = self.tree()[id].container.is_none() || self.tree()[id].has_streams();
        let kind = self.ruled.get(&id).and_then(|form| form.kind);
        match kind {
            Some(Kind::Sound | Kind::Text) => self.tree()[id].looks_like.is_some(),
            _ => has_plain_bytes || self.ruled.contains_key(&id),
        }
    }

    pub fn look(&self, seen: Seen) -> Look {
        let own = self.ruled.get(&seen.id).cloned().unwrap_or_default();
        if self.tree()[seen.id].asset.is_none() {
            let form = Form { parts: own.parts, table: own.table, ..Form::default() };
            return self.look_with(seen, form, None);
        }
        let (form, guess) = match self.by_signature(seen, &own) {
            Some(signed) => (signed, None),
            None => {
                let guess = self.guess(seen, &own);
                (guess.clone().unwrap_or_default().with(&own), guess)
            }
        };
        let is_told =
            form.kind.is_none() && (form.layout.is_some() || form.width.is_some()) && form.cut().is_none();
        let form = if is_told { Form::of(Kind::Picture).with(&form) } else { form };
        self.look_with(seen, self.sized_by_header(seen, form), guess)
    }

    /// What there is to see in a node whose form is settled.
    pub fn look_with(&self, seen: Seen, form: Form, guess: Option<Form>) -> Look {
        let mut look = Look { form, guess, ..Look::default() };
        if seen.bytes.len() <= LARGEST_PALETTE || look.form.kind == Some(Kind::Palette) {
            look.small = Some(seen.bytes.into());
        }
        if matches!(look.form.kind, None | Some(Kind::Bytes | Kind::Strings)) && look.small.is_none() {
            look.candidates = detect::candidates(seen.bytes, self.hardware(seen.id).words);
        }
        if look.form.has_pixels() && look.form.layout != Some(Layout::Iff) {
            let material =
                Material { index: self.index_bytes(seen.id), ..Material::new(&look.form, seen.bytes) };
            look.neighbours = material.images().ok().map(|images| Neighbours::of(&sheet::arranged(images).0));
            if look.form.palette.is_none() {
                look.form.palette = self.palette_beside_stream(seen, &look);
                look.guess.iter_mut().for_each(|guess| guess.palette.clone_from(&look.form.palette));
            }
        }
        look
    }

    fn by_signature(&self, seen: Seen, own: &Form) -> Option<Form> {
        let node = &self.tree()[seen.id];
        let looks_like = node
            .looks_like
            .as_deref()
            .or_else(|| node.is_part().then(|| crate::game::read::kinds::looks_like(seen.bytes))?);
        let mut signed = looks_like.and_then(signed_form)?;
        let is_overruled = own.kind.is_some()
            && (own.kind != signed.kind || own.layout.is_some_and(|layout| Some(layout) != signed.layout));
        let has_strings =
            own.kind.is_none() && signed.kind == Some(Kind::Text) && detect::strings(seen.bytes).is_some();
        if signed.kind == Some(Kind::Picture) {
            signed.palette = iff_palette(seen.bytes).map(PaletteRule::At);
        }
        (!is_overruled && !has_strings && own.cut().is_none()).then(|| signed.with(own))
    }

    /// How the bytes are best read, as far as that agrees with the kind that a rule gives.
    fn guess(&self, seen: Seen, own: &Form) -> Option<Form> {
        let Seen { id, bytes, .. } = seen;
        let name = self.tree()[id].short_name().rsplit('/').next().unwrap_or_default().to_lowercase();
        let may_be = |kind| own.kind.map_or(own.cut().is_none(), |own| own == kind);
        let hardware = self.hardware(id);
        let is_named_palette =
            own.kind.is_some() || ["pal", "col", "cmap"].iter().any(|word| name.contains(word));
        if may_be(Kind::Palette)
            && own.colours.is_none()
            && let Some(colours) = palette::recognise(bytes, is_named_palette, hardware.words)
        {
            return Some(Form { colours: Some(colours), ..Form::of(Kind::Palette) });
        }
        if may_be(Kind::Strings)
            && own.layout.is_none()
            && own.table.is_none()
            && let Some(strings) = detect::strings(bytes)
        {
            return Some(strings);
        }
        if may_be(Kind::Sprites)
            && own.layout.is_none()
            && let Some(bank) = sprites::recognise(bytes, self.index_bytes(id))
        {
            return Some(bank);
        }
        let is_settled = own.kind.is_some()
            && own.layout.is_some()
            && (own.width.is_some() || own.width_at.is_some() || own.tile.is_some());
        if !may_be(Kind::Picture) || is_settled || own.kind.is_none() && self.tree()[id].looks_like.is_some()
        {
            return None;
        }
        let is_named_otherwise =
            own.kind.is_none() && NO_PICTURES.iter().any(|extension| name.ends_with(extension));
        let found = detect::picture(bytes, hardware)?;
        (!is_named_otherwise || detect::is_screen(&found, bytes.len())).then_some(found)
    }

    /// For a game that keeps a picture's size in front of its stream. If that does not fit, it is no picture.
    fn sized_by_header(&self, seen: Seen, mut form: Form) -> Form {
        let width_at = form.width_at.take();
        let height_at = form.height_at.take();
        let (Some(width_at), None) = (width_at, form.width) else { return form };
        let position = self.tree()[seen.id].stream().map_or(0, |stream| stream.position);
        let word = |back: usize| position.checked_sub(back).map_or(0, |at| little_endian(seen.parent, at, 2));
        let width = word(width_at);
        let factors: Vec<_> = height_at.into_iter().flatten().map(word).collect();
        let area = factors.iter().fold(width, |area, &factor| area.saturating_mul(factor));
        match factors[..] {
            _ if width == 0 || !factors.is_empty() && area != seen.bytes.len() => Form::default(),
            [height, frames] => detect::with_frames(form, frames, [width, height]),
            _ => Form { width: Some(width), ..form },
        }
    }

    fn palette_beside_stream(&self, seen: Seen, look: &Look) -> Option<PaletteRule> {
        let tree = self.tree();
        let parent = tree[seen.id].parent;
        let own = tree[seen.id].stream()?.site(0);
        let siblings = &tree[parent].children;
        let site = |nth: usize| Some(tree[*siblings.get(nth)?].stream()?.site(0));
        let nth = siblings
            .partition_point(|&id| tree[id].stream().is_some_and(|stream| stream.position < own.position));
        let depth = look.form.depth_in_use();
        let words = self.hardware(seen.id).words;
        let shortest = 2 << depth.min(5);
        let reach = (3 << depth.min(8)) + 8;
        let start = nth.checked_sub(1).and_then(site).map_or(0, |before| before.end());
        let end = site(nth + 1).map_or(seen.parent.len(), |next| next.position);
        let mut in_front = start.max(own.position.saturating_sub(reach))..own.position;
        let mut behind = own.end()..end.min(own.end() + reach);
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
