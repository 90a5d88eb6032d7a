//! Assets that lie in no game: the page holds their bytes, and hands over those that a job needs.

use crate::game::convert::{Catalogue, Draft, Drafted, Forms, Shelf};
use crate::game::model::{Edits, Error, Node, NodeId, ROOT, Tree};
use std::collections::{BTreeMap, BTreeSet};

/// Whole assets, by their paths.
pub type Payloads = BTreeMap<String, Vec<u8>>;

pub struct Desk {
    tree: Tree,
    pub(super) catalogue: Catalogue,
    now: Edits,
    shipped: Edits,
}

impl Desk {
    /// `tables` has the text of each `.tbl` file. `shipped` need have only the assets that were edited.
    pub fn new(
        forms: &Forms,
        tables: &BTreeMap<String, String>,
        now: Payloads,
        shipped: Payloads,
    ) -> Result<Self, Error> {
        let mut tree = Tree::new(true, true);
        let is_whole = |path: &&String| {
            !now.contains_key(*path) && Catalogue::outer(path).is_none_or(|outer| !forms.contains_key(outer))
        };
        for path in now.keys().chain(forms.keys().filter(is_whole)) {
            tree.add(ROOT, Node { asset: Some(path.clone()), ..Node::file("", false) });
        }
        let catalogue = Catalogue::new(&mut tree, forms, tables)?;
        let by_node = |all: Payloads| {
            all.into_iter().filter_map(|(path, bytes)| Some((catalogue.node(&path)?, bytes))).collect()
        };
        Ok(Self { now: by_node(now), shipped: by_node(shipped), tree, catalogue })
    }

    /// The bytes go onto the shelf, so a desk gives only one.
    pub fn shelf(&mut self) -> Shelf<'_> {
        Shelf::new(&self.catalogue, std::mem::take(&mut self.now), std::mem::take(&mut self.shipped))
    }

    pub(super) fn draft(&mut self) -> Draft<'_> {
        let shelf =
            Shelf::new(&self.catalogue, std::mem::take(&mut self.now), std::mem::take(&mut self.shipped));
        Draft::new(&mut self.tree, shelf)
    }

    pub(super) fn by_path(&self, payloads: Edits) -> Payloads {
        payloads.into_iter().map(|(id, bytes)| (self.catalogue.path(id).into(), bytes)).collect()
    }

    fn nodes(&self, paths: &[String]) -> Vec<NodeId> {
        paths.iter().filter_map(|path| self.catalogue.node(path)).collect()
    }

    /// `paths`, and the assets that only make sense together with those.
    pub fn with_tied(&self, paths: &[String]) -> Vec<String> {
        self.catalogue
            .with_tied(self.nodes(paths))
            .into_iter()
            .map(|id| self.catalogue.path(id).into())
            .collect()
    }

    /// The payloads that change if some assets go back to how they were shipped, with all that their edits `brought`.
    pub fn revert(
        &mut self,
        paths: &[String],
        brought: &BTreeMap<String, BTreeSet<String>>,
    ) -> Result<Payloads, Error> {
        let tied = self.catalogue.to_revert(self.nodes(paths), |path| brought.get(path));
        let mut draft = self.draft();
        draft.revert(&draft.shelf().with_followers(tied));
        let Drafted { payloads, refused, .. } = draft.finish();
        Error::unless_any(refused.into_iter().map(|refusal| refusal.error))?;
        Ok(self.by_path(payloads))
    }
}
