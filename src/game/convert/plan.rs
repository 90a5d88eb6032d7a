//! Decides the form of each asset. It looks only at the game as it was shipped, so no edit changes a guess.

use super::colouring::{Coloured, Colouring};
use super::look::{Look, Looker, USUAL_INDEX};
use super::naming::{Directory, holders};
use super::shelf::Forms;
use crate::assets::{Colours, Form, Kind, Layout, PalettePlace, PaletteRule, PartRule, detect, palette};
use crate::game::containers::open_cut;
use crate::game::model::names::UniquePaths;
use crate::game::model::{DECISIONS, Error, Node, NodeId, Note, Report, Role, Tree};
use crate::game::stored::decisions::{AssetRule, Decisions, bad};
use crate::game::stored::document::Guess;
use crate::game::stored::rules::{PARTS, Rules, is_pattern};
use crate::game::walk::{Originals, Walk};
use crate::progress::Tracker;
use crate::{Watcher, threads};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// How deep parts may lie inside each other.
const DEEPEST_PART: usize = 4;

/// How many of its offers `rnc.toml` gets for a grey picture.
const OFFERS_WRITTEN: usize = 3;

#[derive(Default)]
pub(crate) struct Plan {
    /// Each names its palette and its index by their paths.
    pub forms: Forms,
    /// What was found for the assets that had no guess yet.
    pub guesses: Vec<Guess>,
    /// The likeliest palettes of each grey picture.
    pub offers: BTreeMap<String, Vec<PaletteRule>>,
}

/// A game's tree with its parts, and what the rules say of each node.
pub(super) struct Ruled {
    pub tree: Tree,
    pub forms: HashMap<NodeId, Form>,
    /// The nodes that a guessed rule holds for, and the numbers of the rules that hold for any.
    guessed: HashSet<NodeId>,
    used: HashSet<usize>,
}

/// The form of a node whose own format says how it is cut into parts.
fn own_cut(node: &Node) -> Form {
    match node.looks_like.as_deref() {
        Some("sound-bank") => Form { layout: Some(Layout::SoundBank), ..Form::of(Kind::Bytes) },
        _ => Form::default(),
    }
}

impl Ruled {
    pub fn new(
        tree: &Tree,
        originals: &dyn Originals,
        decisions: &Decisions,
        report: &mut Report,
    ) -> Result<Self, Error> {
        let rules = Rules::new(&decisions.asset);
        let mut ruled =
            Self { tree: tree.clone(), forms: HashMap::new(), guessed: HashSet::new(), used: HashSet::new() };
        let mut waiting: Vec<_> = holders(tree).map(|(id, _)| (id, own_cut(&tree[id]))).collect();
        for _ in 0..DEEPEST_PART {
            let directory = Directory::of(&ruled.tree);
            let mut cuts = HashMap::new();
            for (id, mut form) in waiting {
                for number in rules.numbers_of(&ruled.tree, id) {
                    let rule = &decisions.asset[number];
                    if rule.beside.as_ref().is_none_or(|name| directory.find_other(id, name).is_some()) {
                        form = form.with(&rule.form);
                        ruled.used.insert(number);
                        ruled.guessed.extend(rule.guessed.then_some(id));
                    }
                }
                cuts.extend(form.cut().map(|cut| (id, (cut, directory.paths[&id].clone()))));
                ruled.forms.insert(id, form);
            }
            let walk = Walk::shipped(&ruled.tree, originals);
            let lists = walk.map(cuts.keys().copied(), |seen| {
                Ok(open_cut(&cuts[&seen.id].0, seen.bytes).map(|list| list.parts))
            })?;
            waiting = Vec::new();
            for (id, parts) in lists {
                let (cut, path) = cuts.remove(&id).expect("it was asked for");
                let Ok(parts) = parts.map_err(|why| report.note(&path, Note::NotConverted(why.to_string())))
                else {
                    ruled.forms.insert(id, Form::of(Kind::Bytes));
                    continue;
                };
                ruled.tree[id].cut = Some(cut);
                let mut names = UniquePaths::default();
                for part in parts {
                    if names.file("", [part.name.as_str()]) != part.name {
                        return Err(bad(format!(
                            "the name {:?} of a part is taken, or is not one that every system allows",
                            part.name
                        )));
                    }
                    let asset = Some(format!("{path}{PARTS}{}", part.name));
                    waiting.push((
                        ruled.tree.add(id, Node { asset, ..Node::new(Role::Part, part.place.len()) }),
                        part.form,
                    ));
                }
            }
            if waiting.is_empty() {
                return Ok(ruled);
            }
        }
        Err(bad(format!("parts lie inside each other deeper than the limit of {DEEPEST_PART}")))
    }
}

/// `decisions` have their profile.
pub(crate) fn plan(
    walk: Walk,
    decisions: &Decisions,
    watcher: Option<Watcher>,
    report: &mut Report,
) -> Result<Plan, Error> {
    let ruled = Ruled::new(walk.tree, walk.originals, decisions, report)?;
    let walk = Walk::shipped(&ruled.tree, walk.originals);
    let directory = Directory::of(&ruled.tree);
    let looker = Looker::new(walk, &directory, &ruled.forms)?;
    let mut looks = look_at_all(walk, &looker, watcher)?;
    follow_siblings(walk, &looker, &mut looks)?;

    let colouring = Colouring::new(&looker, &looks);
    let pictures: Vec<_> = looks.iter().filter(|(_, look)| look.form.has_pixels()).collect();
    let coloured = threads::map(&pictures, |&(&id, look)| (id, colouring.colour(id, look, &looks)));

    let mut planner =
        Planner { looker: &looker, looks: &looks, plan: Plan::default(), lacking: BTreeSet::new() };
    planner.take_forms(decisions);
    let mut coloured: HashMap<_, _> = coloured.into_iter().collect();
    for (&id, look) in looks.iter().filter(|(id, _)| directory.paths.contains_key(id)) {
        let coloured = coloured.remove(&id).unwrap_or_default();
        if !ruled.guessed.contains(&id) {
            planner.write_down(id, look, &coloured);
        }
        if look.form.has_pixels() {
            planner.link(id, coloured, report)?;
        }
    }
    let own_rules =
        || decisions.asset.iter().enumerate().filter(|(_, rule)| !rule.guessed && !rule.is_of_profile);
    for (_, rule) in own_rules().filter(|(number, _)| !ruled.used.contains(number)) {
        report.note(DECISIONS, Note::UnusedRule(rule.path.all().join(", ")));
    }
    for name in planner.lacking {
        if own_rules().any(|(_, rule)| rule.form.palette_holder() == Some(name.as_str())) {
            report.note(DECISIONS, Note::NoSuchPalette(name));
        } else if !is_pattern(&name) {
            report.note(name, Note::PaletteElsewhere);
        }
    }
    let mut plan = planner.plan;
    plan.forms.retain(|_, form| form.suffix().is_some() || form.cut().is_some());
    Ok(plan)
}

fn look_at_all(
    walk: Walk,
    looker: &Looker,
    watcher: Option<Watcher>,
) -> Result<BTreeMap<NodeId, Look>, Error> {
    let tree = walk.tree;
    let wanted: Vec<_> = tree.descendants(crate::game::model::ROOT).filter(|&id| looker.wants(id)).collect();
    let tracker = Tracker::new(watcher);
    tracker.expect(wanted.iter().map(|&id| tree[id].len).sum());
    let seen = walk.map(wanted, |seen| {
        tracker.advance(seen.bytes.len())?;
        Ok(looker.look(seen))
    })?;
    let as_ruled =
        looker.ruled.iter().map(|(&id, form)| (id, Look { form: form.clone(), ..Look::default() }));
    let mut looks: BTreeMap<_, _> = as_ruled.collect();
    looks.extend(seen);
    Ok(looks)
}

/// Files of one length and kind are read alike: as most of them were found to be, if that suits each.
fn follow_siblings(walk: Walk, looker: &Looker, looks: &mut BTreeMap<NodeId, Look>) -> Result<(), Error> {
    let tree = walk.tree;
    let mut groups: HashMap<_, Vec<NodeId>> = HashMap::new();
    for (id, path) in
        tree.assets().filter(|(id, _)| looker.ruled[id] == Form::default() && tree[*id].looks_like.is_none())
    {
        let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        groups.entry((tree[id].len, extension)).or_default().push(id);
    }
    // A palette beside the pixels lies at the same place in each, and one beside a stream does not.
    let reading = |id: NodeId| {
        let guess = looks[&id].guess.clone().filter(|guess| guess.kind == Some(Kind::Picture))?;
        Some(if guess.palette_holder().is_some() { Form { palette: None, ..guess } } else { guess })
    };
    let mut wanted = HashMap::new();
    for members in groups.into_values() {
        let readings: Vec<_> = members.iter().filter_map(|&id| reading(id)).collect();
        let votes = |form: &Form| readings.iter().filter(|other| *other == form).count();
        let has_most = |form: &&Form| {
            votes(form) >= 2 && 2 * votes(form) > readings.len() && 3 * votes(form) >= members.len()
        };
        let Some(usual) = readings.iter().take(16).find(has_most) else { continue };
        let differs = |id: &NodeId| reading(*id).map_or(looks[id].guess.is_none(), |own| own != *usual);
        wanted.extend(members.iter().copied().filter(differs).map(|id| (id, usual.clone())));
    }
    let again = walk.map(wanted.keys().copied(), |seen| {
        let form = &wanted[&seen.id];
        Ok(detect::suits(form, seen.bytes).then(|| looker.look_with(seen, form.clone(), Some(form.clone()))))
    })?;
    looks.extend(again.into_iter().filter_map(|(id, look)| Some((id, look?))));
    Ok(())
}

struct Planner<'a> {
    looker: &'a Looker<'a>,
    looks: &'a BTreeMap<NodeId, Look>,
    plan: Plan,
    /// The names of palettes that the game does not have.
    lacking: BTreeSet<String>,
}

impl Planner<'_> {
    fn path(&self, id: NodeId) -> String {
        self.looker.directory.paths[&id].clone()
    }

    fn form_of(&mut self, id: NodeId) -> &mut Form {
        let path = self.path(id);
        self.plan.forms.entry(path).or_default()
    }

    fn take_forms(&mut self, decisions: &Decisions) {
        let directory = self.looker.directory;
        for (&id, path) in &directory.paths {
            let mut form = self.looks[&id].form.clone();
            if matches!(form.kind, Some(Kind::Text | Kind::Strings)) {
                form.code_page = form.code_page.or(decisions.code_page.clone());
            }
            if !form.has_pixels() {
                form.palette = None;
                form.index = None;
            }
            let is_bytes = form.kind.is_none_or(|kind| kind == Kind::Bytes);
            if is_bytes && directory.tree[id].is_part() && form.cut().is_none() {
                // A part has no file of bytes but this one.
                form.extension.get_or_insert("bin".into());
            } else if is_bytes && form.suffix().is_some_and(|suffix| path.to_lowercase().ends_with(&suffix)) {
                form.extension = None;
            }
            self.plan.forms.insert(path.clone(), form);
        }
    }

    fn write_down(&mut self, id: NodeId, look: &Look, coloured: &Coloured) {
        let directory = self.looker.directory;
        let Some(name) = directory.short_name(id).filter(|name| !is_pattern(name)) else { return };
        if look.guess.is_none() && coloured.offers.is_empty() {
            return;
        }
        let mut form = look.guess.clone().unwrap_or_default();
        if self.looker.ruled[&id].palette.is_none() {
            form.palette.clone_from(&coloured.palette);
        }
        let rule =
            AssetRule { guessed: true, bytes: Some(directory.tree[id].len), ..AssetRule::new(name, form) };
        self.plan
            .guesses
            .push(Guess { rule, offers: coloured.offers.iter().take(OFFERS_WRITTEN).cloned().collect() });
    }

    /// Gives a picture the paths of its palette and its index.
    fn link(&mut self, id: NodeId, coloured: Coloured, report: &mut Report) -> Result<(), Error> {
        let palette = match coloured.palette {
            Some(PaletteRule::Named(name)) => self.whole_palette(id, name),
            Some(PaletteRule::At(place)) => self.palette_part(id, place).unwrap_or_else(|why| {
                report.note(self.path(id), Note::PassedOver(why));
                None
            }),
            Some(PaletteRule::Listed(colours)) => {
                colours.iter().try_for_each(|colour| palette::parse(colour).map(drop)).map_err(bad)?;
                Some(PaletteRule::Listed(colours))
            }
            None => None,
        };
        self.form_of(id).palette = palette;
        if !coloured.offers.is_empty() {
            self.plan.offers.insert(self.path(id), coloured.offers);
        }
        if self.form_of(id).kind == Some(Kind::Sprites) {
            let index = self.looker.index_of(id).map(|index| self.path(index));
            if index.is_none() {
                let name = self.form_of(id).index.clone().unwrap_or(USUAL_INDEX.into());
                report.note(
                    self.path(id),
                    Note::NotConverted(format!("the game has nothing called \"{name}\"")),
                );
                *self.form_of(id) = Form::default();
            }
            self.form_of(id).index = index;
        }
        Ok(())
    }

    fn whole_palette(&mut self, id: NodeId, name: String) -> Option<PaletteRule> {
        let Some(node) = self.looker.directory.find_other(id, &name) else {
            self.lacking.insert(name);
            return None;
        };
        let format = self.looks[&id].form.colours;
        let small = self.looks[&node].small.as_deref();
        let found = small.and_then(|bytes| palette::recognise(bytes, true, self.looker.hardware(node).words));
        let own = self.form_of(node);
        if own.kind.is_none_or(|kind| kind == Kind::Palette) && small.is_some() {
            own.kind = Some(Kind::Palette);
            own.colours = format.or(own.colours).or(found);
        }
        let count = palette::read(own, small.unwrap_or_default()).len();
        let picture = self.form_of(id);
        // The length of its palette gives the depth of planes.
        if picture.tile.is_none()
            && matches!(picture.layout, Some(Layout::Planes | Layout::Interleaved | Layout::Words))
        {
            picture.depth = picture.depth.or(count.checked_ilog2().map(|depth| depth as usize));
        }
        Some(PaletteRule::Named(self.path(node)))
    }

    /// Cuts a palette out of what holds it, so that it can be edited.
    fn palette_part(&mut self, id: NodeId, place: PalettePlace) -> Result<Option<PaletteRule>, &'static str> {
        let directory = self.looker.directory;
        let Some(holder) = place.within.as_ref().map_or(Some(id), |name| directory.find(id, name)) else {
            self.lacking.extend(place.within);
            return Ok(None);
        };
        let picture = &self.looks[&id].form;
        let depth = picture.depth_in_use();
        let usual = if depth == 8 { Colours::Vga } else { self.looker.hardware(holder).words };
        let format = place.colours.or(picture.colours).unwrap_or(usual);
        let there = directory.tree[holder].len.saturating_sub(place.at) / format.width();
        let len = place.count.unwrap_or(1 << depth).min(there).min(256) * format.width();
        if len == 0 {
            return Err("its palette would lie behind the end of what holds it");
        }
        if self.form_of(holder).cut().is_some_and(|cut| !matches!(cut, crate::assets::Cut::Places(_))) {
            return Err("its palette lies in what a table cuts into parts: name the part");
        }
        let form = Form { colours: Some(format), ..Form::of(Kind::Palette) };
        let parts = self.form_of(holder).parts.get_or_insert_default();
        let name =
            match parts.iter_mut().find(|part| part.is_added && part.at == place.at && part.form == form) {
                Some(part) => {
                    part.bytes = part.bytes.max(Some(len));
                    part.name.clone()
                }
                None => {
                    let taken = |name: &String| parts.iter().any(|part| part.name.eq_ignore_ascii_case(name));
                    let names = (1..).map(|nth| format!("palette-{:x}{}", place.at, "+".repeat(nth - 1)));
                    let name = names.into_iter().find(|name| !taken(name)).expect("one is free");
                    parts.push(PartRule {
                        name: name.clone(),
                        at: place.at,
                        bytes: Some(len),
                        is_added: true,
                        form: form.clone(),
                    });
                    name
                }
            };
        let path = format!("{}{PARTS}{name}", self.path(holder));
        self.plan.forms.insert(path.clone(), form);
        Ok(Some(PaletteRule::Named(path)))
    }
}
