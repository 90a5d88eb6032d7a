//! Turns the names in each form into paths. A palette that lies inside other data becomes a part, unless some asset
//! has its bytes already: one stretch of bytes has one file, however many rules name it.

use super::catalogue::Forms;
use super::colouring::Coloured;
use super::look::{Look, Looker};
use super::ruled::Ruled;
use crate::assets::kinds::{Palette, Picture, Strings, palette};
use crate::assets::{Colours, Form, Layout, PalettePlace, PaletteRule, PartRule};
use crate::game::model::{Error, NodeId, Note, Report};
use crate::game::stored::decisions::bad;
use crate::game::stored::rules::PARTS;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

pub(super) struct Linker<'a> {
    looker: &'a Looker<'a>,
    looks: &'a BTreeMap<NodeId, Look>,
    ruled: &'a Ruled,
    forms: BTreeMap<NodeId, Form>,
    /// The palettes in each whole asset.
    palettes: HashMap<NodeId, Vec<KnownPalette>>,
    /// The forms of the parts that were added for palettes.
    added: Forms,
    /// The names of palettes that the game does not have.
    pub lacking: BTreeSet<String>,
}

/// An asset of the kind `palette`. Its places count in the whole asset that it is or lies in.
struct KnownPalette {
    path: String,
    start: usize,
    stretch: Range<usize>,
    format: Colours,
}

/// Some colours in a node, which a picture wants.
struct Wanted {
    picture: NodeId,
    node: NodeId,
    stretch: Range<usize>,
    format: Colours,
}

impl<'a> Linker<'a> {
    pub fn new(
        looker: &'a Looker,
        looks: &'a BTreeMap<NodeId, Look>,
        ruled: &'a Ruled,
        forms: BTreeMap<NodeId, Form>,
    ) -> Self {
        Self {
            looker,
            looks,
            ruled,
            forms,
            palettes: HashMap::new(),
            added: Forms::new(),
            lacking: BTreeSet::new(),
        }
    }

    pub fn into_forms(self) -> Forms {
        let paths = &self.looker.directory.paths;
        self.forms.into_iter().map(|(id, form)| (paths[&id].clone(), form)).chain(self.added).collect()
    }

    fn path(&self, id: NodeId) -> String {
        self.looker.directory.paths[&id].clone()
    }

    fn form_of(&mut self, id: NodeId) -> &mut Form {
        self.forms.entry(id).or_default()
    }

    pub fn link_all(
        &mut self,
        coloured: BTreeMap<NodeId, Coloured>,
        report: &mut Report,
    ) -> Result<(), Error> {
        let mut inside = Vec::new();
        for (id, Coloured { palette, .. }) in coloured {
            let palette = match palette {
                Some(PaletteRule::Named(name)) => self.whole_palette(id, name),
                Some(PaletteRule::At(place)) => {
                    inside.extend(self.wanted(id, place));
                    None
                }
                listed => listed,
            };
            palette.iter().try_for_each(PaletteRule::check).map_err(bad)?;
            self.form_of(id).set("palette", palette);
        }
        self.list_palettes();
        // A short palette may lie inside a longer one.
        inside.sort_by_key(|wanted| Reverse(wanted.stretch.len()));
        for wanted in inside {
            match self.palette_inside(&wanted) {
                Ok(palette) => self.form_of(wanted.picture).set("palette", Some(palette)),
                Err(why) => report.note(self.path(wanted.picture), Note::PassedOver(why)),
            }
        }
        self.link_other_names(report);
        self.link_programs();
        Ok(())
    }

    /// Lets the programs of a game share their translations, if they are few and have the same letters.
    fn link_programs(&mut self) {
        const MOST_PROGRAMS: usize = 8;

        let tree = self.looker.directory.tree;
        let is_program = |&(&id, form): &(&NodeId, &Form)| {
            form.is::<Strings>()
                && form.settings::<Strings>().is_scattered()
                && self.looks[&id].has_code
                && !tree[id].is_part()
        };
        let programs: Vec<_> = self.forms.iter().filter(is_program).map(|(&id, _)| id).collect();
        let have_one_alphabet = programs
            .windows(2)
            .all(|pair| self.forms[&pair[0]].code_page() == self.forms[&pair[1]].code_page());
        let paths: Vec<_> = programs.iter().map(|&id| self.path(id)).collect();
        let together = ((2..=MOST_PROGRAMS).contains(&programs.len()) && have_one_alphabet).then_some(&paths);
        for (id, form) in self.forms.iter_mut().filter(|(_, form)| form.is::<Strings>()) {
            form.set("together", together.filter(|_| programs.contains(id)));
        }
    }

    /// Has each kind find the other assets that it names, such as a bank's index.
    fn link_other_names(&mut self, report: &mut Report) {
        let directory = self.looker.directory;
        for (&id, form) in &mut self.forms {
            let find = |name: &str| Some(directory.paths[&directory.find_other(id, name)?].clone());
            match form.converter().and_then(|converter| converter.linked(&find)) {
                Ok(None) => {}
                Ok(Some(linked)) => *form = form.clone().with(&linked),
                Err(why) => {
                    report.note(&directory.paths[&id], Note::NotConverted(why.to_string()));
                    *form = Form::default();
                }
            }
        }
    }

    fn whole_palette(&mut self, id: NodeId, name: String) -> Option<PaletteRule> {
        let Some(node) = self.looker.directory.find_other(id, &name) else {
            self.lacking.insert(name);
            return None;
        };
        let named_format: Option<Colours> = self.looks[&id].form.get("colours");
        let small = self.looks[&node].small.as_deref();
        let found = small.and_then(|bytes| palette::recognise(bytes, true, self.looker.hardware(node).words));
        let form = self.form_of(node);
        let may_be_palette = form.kind.is_none() || form.is::<Palette>();
        if may_be_palette && small.is_some() {
            let colours = named_format.or(form.get("colours")).or(found);
            *form = form.clone().with(&Form::of(&Palette { skip: None, colours }));
        }
        let count = form.settings::<Palette>().read(small.unwrap_or_default()).len();
        // The length of its palette gives the depth of planes.
        let picture: Picture = self.form_of(id).settings();
        let has_planes = matches!(picture.layout, Some(Layout::Planes | Layout::Interleaved | Layout::Words));
        if has_planes && picture.tile.is_none() && picture.depth.is_none() {
            self.form_of(id).set("depth", count.checked_ilog2());
        }
        Some(PaletteRule::Named(self.path(node)))
    }

    fn wanted(&mut self, picture: NodeId, place: PalettePlace) -> Option<Wanted> {
        let directory = self.looker.directory;
        let Some(node) = place.within.as_ref().map_or(Some(picture), |name| directory.find(picture, name))
        else {
            self.lacking.extend(place.within);
            return None;
        };
        let form = &self.looks[&picture].form;
        let usual = if form.depth() == 8 { Colours::Vga } else { self.looker.hardware(node).words };
        let format = place.colours.or(form.get("colours")).unwrap_or(usual);
        let there = directory.tree[node].len.saturating_sub(place.at) / format.width();
        let count = place.count.unwrap_or(1 << form.depth()).min(there);
        let stretch = PalettePlace { colours: Some(format), count: Some(count), ..place }.stretch();
        Some(Wanted { picture, node, stretch, format })
    }

    fn list_palettes(&mut self) {
        let tree = self.looker.directory.tree;
        for (&id, form) in self.forms.iter().filter(|(_, form)| form.is::<Palette>()) {
            let palette: Palette = form.settings();
            let start = self.ruled.start(id);
            let colours = palette.stretch(tree[id].len);
            let stretch = start + colours.start..start + colours.end;
            let known = KnownPalette { path: self.path(id), start, stretch, format: palette.format() };
            self.palettes.entry(tree.whole(id)).or_default().push(known);
        }
    }

    /// The asset that has some colours. If there is none, they are cut out of what holds them.
    fn palette_inside(&mut self, wanted: &Wanted) -> Result<PaletteRule, &'static str> {
        let Wanted { node, format, .. } = *wanted;
        if wanted.stretch.is_empty() {
            return Err("its palette would lie behind the end of what holds it");
        }
        let whole = self.looker.directory.tree.whole(node);
        let start = self.ruled.start(node) + wanted.stretch.start;
        let stretch = start..start + wanted.stretch.len();
        let has_them = |known: &&KnownPalette| {
            let is_within = known.stretch.start <= start && stretch.end <= known.stretch.end;
            is_within
                && known.format == format
                && (start - known.stretch.start).is_multiple_of(format.width())
        };
        match self.palettes.get(&whole).into_iter().flatten().find(has_them) {
            Some(known) if known.stretch.start == start => Ok(PaletteRule::Named(known.path.clone())),
            Some(known) => Ok(PaletteRule::At(PalettePlace {
                within: Some(known.path.clone()),
                at: start - known.start,
                colours: Some(format),
                count: Some(stretch.len() / format.width()),
            })),
            None => {
                let path = self.add_part(wanted)?;
                self.palettes.entry(whole).or_default().push(KnownPalette {
                    path: path.clone(),
                    start,
                    stretch,
                    format,
                });
                Ok(PaletteRule::Named(path))
            }
        }
    }

    fn add_part(&mut self, Wanted { node, stretch, format, .. }: &Wanted) -> Result<String, &'static str> {
        if self.form_of(*node).cut().is_some_and(|cut| !cut.is_overlay()) {
            return Err("its palette lies in what a table cuts into parts: name the part");
        }
        let form = Form::of(&Palette::of(*format));
        let parts = self.form_of(*node).parts.get_or_insert_default();
        let is_free = |name: &String| !parts.iter().any(|part| part.name.eq_ignore_ascii_case(name));
        let mut names = (0..).map(|nth| format!("palette-{:x}{}", stretch.start, "+".repeat(nth)));
        let name = names.find(is_free).expect("one is free");
        parts.push(PartRule {
            name: name.clone(),
            at: stretch.start,
            bytes: Some(stretch.len()),
            is_added: true,
            form: form.clone(),
        });
        let path = format!("{}{PARTS}{name}", self.path(*node));
        self.added.insert(path.clone(), form);
        Ok(path)
    }
}
