//! An asset as lines of text, so that `diff` and a mod can say what has changed in it.

use super::decisions::Decisions;
use super::rules::Rules;
use crate::assets::kinds::Records;
use crate::assets::letters::Letters;
use crate::assets::{Form, Material};
use crate::game::model::{Error, NodeId, Tree};
use similar::DiffTag;

/// Texts with more lines are only compared line for line, as a search can take the square of their number.
const MOST_LINES: usize = 20_000;

pub(crate) struct LineReader<'a> {
    decisions: &'a Decisions,
    rules: Rules<'a>,
}

impl<'a> LineReader<'a> {
    pub fn new(decisions: &'a Decisions) -> Self {
        Self { decisions, rules: Rules::new(&decisions.asset) }
    }

    /// How the rules say that a node is read.
    pub fn form(&self, tree: &Tree, id: NodeId) -> Form {
        self.rules.form(tree, id)
    }

    /// The lines of `bytes` in some form, if its kind has any.
    pub fn lines(&self, form: &Form, bytes: &[u8]) -> Result<Option<Vec<String>>, Error> {
        let name = form.code_page().or(self.decisions.code_page.as_deref());
        let named = name
            .map(|name| Letters::named(name, self.decisions.letters.get(name).map(String::as_str)))
            .transpose()?;
        let letters = named.as_ref().unwrap_or(Letters::ascii());
        Ok(form.converter().ok().and_then(|it| it.lines(&Material { letters, ..Material::new(form, bytes) })))
    }

    /// A line for each cell of the records that `bytes` are, or have as parts.
    pub fn cells(&self, form: &Form, bytes: &[u8]) -> Result<Vec<String>, Error> {
        let mut lines =
            if form.is::<Records>() { self.lines(form, bytes)?.unwrap_or_default() } else { Vec::new() };
        for part in form.cut().and_then(|cut| cut.open(bytes).ok()).into_iter().flat_map(|list| list.parts) {
            let of_part = self.cells(&part.form, &bytes[part.place])?;
            lines.extend(of_part.iter().map(|line| format!("{}, {line}", part.name)));
        }
        Ok(lines)
    }
}

/// Each line that went, behind a `-`, and each that came, behind a `+`.
pub(crate) fn changed_lines(old: &[String], new: &[String]) -> Vec<String> {
    if old.len().max(new.len()) > MOST_LINES {
        let changed = old.iter().zip(new).filter(|(was, is)| old.len() == new.len() && was != is);
        return changed.flat_map(|(was, is)| [format!("-{was}"), format!("+{is}")]).collect();
    }
    let mut lines = Vec::new();
    for step in similar::capture_diff_slices(similar::Algorithm::Myers, old, new) {
        if step.tag() != DiffTag::Equal {
            lines.extend(old[step.old_range()].iter().map(|line| format!("-{line}")));
            lines.extend(new[step.new_range()].iter().map(|line| format!("+{line}")));
        }
    }
    lines
}
