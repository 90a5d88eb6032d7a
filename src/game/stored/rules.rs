//! Finds the rules of `rnc.toml` that hold for a node.

use super::decisions::{AssetRule, Limits};
use crate::assets::{Form, kinds::Strings};
use crate::game::model::names::clean_path;
use crate::game::model::{EDITABLE, NodeId, Tree};
use glob::Pattern;
use std::collections::HashMap;

/// A path as rules compare it: below the folder of what users edit, and in lower case.
pub(crate) fn key_of(path: &str) -> String {
    let path = path.replace('\\', "/").to_lowercase();
    path.strip_prefix(EDITABLE).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&path).into()
}

pub(crate) fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?'])
}

/// Paths and patterns, each with a number. One without a folder holds in every folder, and letter case does not count.
#[derive(Default)]
pub(crate) struct Patterns {
    exact: HashMap<String, Vec<usize>>,
    wild: Vec<(Pattern, usize)>,
}

impl Patterns {
    pub fn add(&mut self, path: &str, number: usize) {
        let key = key_of(path);
        // Names of ROMs often have brackets, so those stay text.
        match Pattern::new(&key.replace('[', "[[]")) {
            Ok(pattern) if is_pattern(&key) => self.wild.push((pattern, number)),
            _ => self.exact.entry(key).or_default().push(number),
        }
    }

    pub fn matching(&self, path: &str) -> Vec<usize> {
        let key = key_of(path);
        let names = [key.rsplit('/').next().unwrap_or_default(), &key];
        let exact = names.iter().flat_map(|&name| self.exact.get(name)).flatten().copied();
        let wild = self.wild.iter().filter(|(pattern, _)| names.iter().any(|name| pattern.matches(name)));
        wild.map(|(_, number)| *number).chain(exact).collect()
    }

    /// A pattern such as `*` is meant for a game's own files, so only one that says so holds for a part.
    fn matching_part(&self, path: &str) -> Vec<usize> {
        let key = key_of(path);
        let with_holder = key.rmatch_indices('/').nth(1).map_or(&key[..], |(slash, _)| &key[slash + 1..]);
        let names = [with_holder, &key];
        let exact = names.iter().flat_map(|&name| self.exact.get(name)).flatten().copied();
        let is_for_it = |pattern: &Pattern| {
            pattern.as_str().contains(PARTS) && names.iter().any(|name| pattern.matches(name))
        };
        self.wild
            .iter()
            .filter(|(pattern, _)| is_for_it(pattern))
            .map(|(_, number)| *number)
            .chain(exact)
            .collect()
    }
}

/// What follows the name of a node in that of the folder of its parts.
pub(crate) const PARTS: &str = ".parts/";

/// The path by which rules name a node. A file that holds streams has one too, though it is no asset.
pub(crate) fn rule_path(tree: &Tree, id: NodeId) -> Option<String> {
    let node = &tree[id];
    if node.asset.is_some() {
        return node.asset.clone();
    }
    if !node.has_streams() && !node.is_program_with_streams(tree) {
        return None;
    }
    let host = tree.host(id);
    let is_whole_file = tree[host].is_file() && tree.plain_bytes_of(host).unwrap_or(host) == id;
    let file = if is_whole_file { host } else { id };
    let name = match tree.label(host) {
        label if is_whole_file && label.is_empty() => tree.name(tree.file_of(file)),
        label if is_whole_file => label,
        _ if !node.is_listed_file() || !tree[host].is_file() => return None,
        label if label.is_empty() => node.piece_path()?.into(),
        label => format!("{label}.streams/{}", node.piece_path()?),
    };
    Some(clean_path(EDITABLE, &name))
}

impl AssetRule {
    /// Whether it also holds for a file that has streams in it. A pattern such as `*` is seldom meant for one.
    pub fn is_for_any_file(&self) -> bool {
        let has_pattern = self.path.all().iter().any(|path| is_pattern(path));
        !has_pattern || self.form.cut().is_some() || self.form.is::<Strings>()
    }
}

pub(crate) struct Rules<'a> {
    all: &'a [AssetRule],
    patterns: Patterns,
}

impl<'a> Rules<'a> {
    pub fn new(all: &'a [AssetRule]) -> Self {
        let mut patterns = Patterns::default();
        for (number, rule) in all.iter().enumerate() {
            rule.path.all().iter().for_each(|path| patterns.add(path, number));
        }
        Self { all, patterns }
    }

    /// In the order in which they apply.
    pub fn of(&self, tree: &Tree, id: NodeId) -> Vec<&'a AssetRule> {
        self.numbers_of(tree, id).into_iter().map(|number| &self.all[number]).collect()
    }

    pub fn numbers_of(&self, tree: &Tree, id: NodeId) -> Vec<usize> {
        let node = &tree[id];
        if self.all.is_empty() {
            return Vec::new();
        }
        let matching = if node.is_part() { Patterns::matching_part } else { Patterns::matching };
        let paths = rule_path(tree, id).into_iter().chain(node.renamed_from.clone());
        let mut numbers: Vec<_> = paths.flat_map(|path| matching(&self.patterns, &path)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.retain(|&number| {
            let rule = &self.all[number];
            let is_for_its_role = node.asset.is_some() || rule.is_for_any_file();
            rule.bytes.is_none_or(|len| len == node.len)
                && rule.packed.is_none_or(|is_packed| is_packed == node.stream().is_some())
                && is_for_its_role
        });
        numbers
    }

    /// How the rules say that a node is read.
    pub fn form(&self, tree: &Tree, id: NodeId) -> Form {
        self.of(tree, id).into_iter().fold(Form::default(), |form, rule| form.with(&rule.form))
    }

    /// What the rules of a node say to a build.
    pub fn limits(&self, tree: &Tree, id: NodeId) -> Limits {
        self.of(tree, id).into_iter().fold(Limits::default(), |limits, rule| limits.with(&rule.limits))
    }
}
