//! Decides how each asset is read, and writes it as files of a usual kind.

use super::forms::{Names, ruled};
use super::path_of;
use crate::assets::{self, Form, Kind, Layout, Rgb, Source, Unfit, palette};
use crate::game::model::{DECISIONS, Destination, Edits, Error, NodeId, Note, Report, Tree, lock, sha256};
use crate::game::read::walk::Walk;
use crate::game::stored::decisions::{AssetRule, Decisions, Rules, is_pattern};
use crate::game::stored::schema::{Conversion, Conversions};
use crate::media::little_endian;
use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

const LARGEST_PALETTE: usize = 768;

/// The index that a bank of sprites may have.
const INDEX: &str = "*.tab";

#[derive(Default)]
pub(crate) struct Exported {
    pub conversions: Conversions,
    /// What was found with no rule.
    pub guesses: Vec<AssetRule>,
}

/// Sorts as assets lie in the game: the offset and the number of each node around one, from the outside in.
type Position = Vec<(usize, NodeId)>;

fn position(tree: &Tree, id: NodeId) -> Position {
    let offset = |id: NodeId| (tree[id].stream().map_or(tree[id].plain_offset, |it| it.offset), id);
    tree.ancestors(id).map(offset).collect::<Vec<_>>().into_iter().rev().collect()
}

struct Palette {
    id: NodeId,
    form: Form,
    colours: Vec<Rgb>,
}

struct Exporter<'a> {
    names: Names<'a>,
    ruled: HashMap<NodeId, Form>,
    /// The bytes of all that could be a palette or an index.
    helpers: Edits,
    /// The palettes of each folder, in the order of the game, and one for each stem.
    palettes: HashMap<String, BTreeMap<Position, Palette>>,
    by_stem: HashMap<(String, String), NodeId>,
}

/// With no destination, only the forms are found.
pub(crate) fn export(
    walk: Walk,
    decisions: &Decisions,
    to: Option<&dyn Destination>,
    report: &mut Report,
) -> Result<Exported, Error> {
    let (tree, exporter) = (walk.tree, Exporter::new(walk, decisions)?);
    let done = Mutex::new(BTreeMap::new());
    walk.each(&exporter.ruled.keys().copied().collect(), |id, bytes, leaf| {
        let header = &leaf[..leaf.len() - tree[id].stream().map_or(0, |it| it.len)];
        let Some((mut form, guess)) = exporter.form(id, bytes, header) else { return Ok(()) };
        if form.kind == Some(Kind::Text) {
            form.code_page = form.code_page.or(decisions.code_page.clone());
        }
        let files = exporter.link(id, &mut form).and_then(|(colours, index)| {
            let source = Source { form: &form, bytes, palettes: colours.as_slice(), index };
            to.map_or(Ok(assets::Files::new()), |_| source.export())
        });
        let guess = guess.map(|it| Form {
            palette: form.palette.as_ref().map(|path| path.replacen("files/", "", 1)),
            ..it
        });
        let mut conversion =
            Conversion { form, of: walk.edits.get(&id).map(|it| sha256(it)), files: BTreeMap::new() };
        for ((suffix, file), to) in files.iter().flatten().filter_map(|it| Some(it).zip(to)) {
            conversion.files.insert(suffix.clone(), sha256(file));
            to.write(path_of(&tree[id], suffix).as_ref(), file.into(), false)?;
        }
        lock(&done).insert(id, files.map(|_| (conversion, guess)));
        Ok(())
    })?;
    let (mut exported, mut texts) = (Exported::default(), 0);
    for (id, outcome) in std::mem::take(&mut *lock(&done)) {
        let (path, name) = (tree[id].asset_path(), tree[id].short_name());
        match outcome {
            Ok((conversion, guess)) => {
                let rule = |form| AssetRule {
                    guessed: true,
                    bytes: Some(tree[id].len),
                    ..AssetRule::new(name, form)
                };
                exported.guesses.extend(guess.filter(|_| !is_pattern(name)).map(rule));
                exported.conversions.insert(path.into(), conversion);
            }
            Err(Unfit::CodePage) => texts += 1,
            Err(why) => report.note(path, Note::NotConverted(why.to_string())),
        }
    }
    if texts > 0 {
        report.note(DECISIONS, Note::NoCodePage { texts });
    }
    report.converted = exported.conversions.len();
    Ok(exported)
}

impl<'a> Exporter<'a> {
    fn new(walk: Walk<'a>, decisions: &Decisions) -> Result<Self, Error> {
        let (tree, names, rules) = (walk.tree, Names::of(walk.tree), Rules::new(&decisions.asset));
        let ruled: HashMap<_, _> = tree.assets().map(|(id, _)| (id, ruled(&rules, &names, id))).collect();
        let may_be_palette = |id: NodeId| {
            ruled[&id].kind.map_or(tree[id].len <= LARGEST_PALETTE, |kind| kind == Kind::Palette)
        };
        let named = ruled.iter().flat_map(|(&id, form)| {
            [form.palette.as_deref(), form.index.as_deref().or(Some(INDEX))].map(|name| names.find(id, name?))
        });
        let helpers =
            walk.fetch(named.flatten().chain(ruled.keys().copied().filter(|&id| may_be_palette(id))))?;
        let (mut palettes, mut by_stem) = (HashMap::<_, BTreeMap<_, _>>::new(), HashMap::new());
        for (id, _) in tree.assets().filter(|&(id, _)| may_be_palette(id)) {
            let (own, Some(bytes)) = (&ruled[&id], helpers.get(&id)) else { continue };
            let name = tree[id].short_name().rsplit('/').next().unwrap_or_default().to_lowercase();
            let found = palette::recognise(
                bytes,
                own.kind.is_some() || ["pal", "col", "cmap"].iter().any(|it| name.contains(it)),
            );
            if found.is_some() || own.kind.is_some() {
                let form = Form { kind: Some(Kind::Palette), colours: found, ..Form::default() }.with(own);
                let place = names.folder_and_stem(id);
                palettes
                    .entry(place.0.clone())
                    .or_default()
                    .insert(position(tree, id), Palette { id, colours: palette::read(&form, bytes), form });
                by_stem.insert(place, id);
            }
        }
        Ok(Self { names, ruled, helpers, palettes, by_stem })
    }

    fn palette(&self, id: NodeId) -> Option<&Palette> {
        self.palettes.get(&self.names.folder_and_stem(id).0)?.get(&position(self.names.tree, id))
    }

    /// How an asset is read, and the part of that which is a guess. `header` is what lies in front of its stream.
    fn form(&self, id: NodeId, bytes: &[u8], header: &[u8]) -> Option<(Form, Option<Form>)> {
        let (node, own) = (&self.names.tree[id], &self.ruled[&id]);
        let signed = node.looks_like.as_deref().and_then(assets::signed_form);
        let is_named_so = |form: &Form| {
            form.extension
                .as_ref()
                .is_some_and(|it| node.short_name().to_lowercase().ends_with(&format!(".{it}")))
        };
        let (mut form, guess) = match (signed, self.palette(id)) {
            (_, Some(palette)) => {
                (palette.form.clone(), Some(palette.form.clone()).filter(|_| own.kind.is_none()))
            }
            (Some(signed), _)
                if own.kind.is_none_or(|kind| Some(kind) == signed.kind && own.layout.is_none()) =>
            {
                (signed.with(own), None)
            }
            _ if own.kind.is_some() => (own.clone(), None),
            _ => {
                let index = self
                    .names
                    .find(id, own.index.as_deref().unwrap_or(INDEX))
                    .and_then(|it| self.helpers.get(&it));
                let bank = index.and_then(|index| assets::recognise_bank(bytes, index));
                let may_be_picture =
                    node.looks_like.is_none() && !node.short_name().to_lowercase().ends_with(&INDEX[1..]);
                let found = bank.or_else(|| may_be_picture.then(|| assets::detect(bytes))?);
                let told = (own.layout.is_some() || own.width.is_some())
                    .then(|| Form { kind: Some(Kind::Picture), ..Form::default() });
                (found.clone().or(told)?.with(own), found)
            }
        };
        let word = |back: &usize| Some(little_endian(header, header.len().checked_sub(*back)?, 2));
        if let (Some(width), height) =
            (form.width_at.take().filter(|_| form.width.is_none()), form.height_at.take())
        {
            let rows = height.map(|all| all.iter().try_fold(1, |rows, back| word(back)?.checked_mul(rows)));
            form.width = Some(word(&width)?);
            rows.is_none_or(|rows| rows.and_then(|it| it.checked_mul(form.width?)) == Some(bytes.len()))
                .then_some(())?;
        }
        let is_plain = form.kind == Some(Kind::Bytes) && (form.extension.is_none() || is_named_so(&form));
        (!is_plain).then_some((form, guess))
    }

    /// Gives a form the paths of its palette and index, and returns what those hold.
    fn link(&self, id: NodeId, form: &mut Form) -> Result<(Option<Vec<Rgb>>, &[u8]), Unfit> {
        let (tree, place) = (self.names.tree, self.names.folder_and_stem(id));
        let lacks = |name: &str| Unfit::Other(format!("the game has nothing called \"{name}\""));
        let name = form.palette.take();
        if !matches!(form.kind, Some(Kind::Picture | Kind::Sprites)) || form.layout == Some(Layout::Iff) {
            return Ok((None, &[]));
        }
        let is_planar = !matches!(form.layout, None | Some(Layout::Rows | Layout::Runs));
        let (near, wanted) =
            (self.palettes.get(&place.0), 1 << form.depth.unwrap_or(if is_planar { 4 } else { 8 }).min(15));
        let suits = |(_, it): (_, &Palette)| (it.colours.len() >= wanted).then_some(it.id);
        let (before, behind) = (
            || near?.range(..position(tree, id)).rev().find_map(suits),
            || near?.range(position(tree, id)..).find_map(suits),
        );
        let palette = match name.as_deref() {
            Some("") => None,
            Some("<") => before(),
            Some(">") => behind(),
            // A game's other disk may have it.
            Some(name) => self.names.find(id, name),
            None => self.by_stem.get(&place).copied().or_else(before).or_else(behind),
        };
        let colours = palette.and_then(|it| {
            let own = || Some(assets::colours_in(&self.ruled[&it], self.helpers.get(&it)?));
            self.palette(it).map(|known| known.colours.clone()).or_else(own)
        });
        if is_planar
            && form.tile.is_none()
            && matches!(form.layout, Some(Layout::Planes | Layout::Interleaved | Layout::Words))
        {
            form.depth =
                form.depth.or(colours.as_ref().and_then(|it| it.len().checked_ilog2()).map(|it| it as usize));
        }
        form.palette = palette.map(|it| tree[it].asset_path().into());
        if form.kind == Some(Kind::Picture) {
            return Ok((colours, &[]));
        }
        let name = form.index.as_deref().unwrap_or(INDEX);
        let (index, bytes) = self
            .names
            .find(id, name)
            .and_then(|it| Some((it, self.helpers.get(&it)?)))
            .ok_or_else(|| lacks(name))?;
        form.index = Some(tree[index].asset_path().into());
        Ok((colours, bytes))
    }
}
