//! What `diff` and `grep` look at: a game, or an extract folder as the game that it makes.

use super::project::Project;
use super::reading::identified;
use crate::game::model::{BuildOptions, Error, Game, NodeId, ReadOptions, Source};
use crate::game::stored::decisions::Decisions;
use crate::game::stored::profiles::profile_of;
use crate::game::stored::rules::Rules;
use crate::game::walk::InGame;
use crate::game::workspace::Workspace;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Game(Game<'a>),
    /// With the place of its game, if that is a folder.
    Folder(&'a Project<'a>, Option<&'a dyn Source>),
}

impl<'a> Subject<'a> {
    /// Its assets have the names of their files, or those that the rules of the folder `like` give them.
    pub(super) fn open(self, like: Option<&Project>, options: &ReadOptions) -> Result<Workspace<'a>, Error> {
        let game = match self {
            Self::Game(game) => game,
            Self::Folder(project, patch_base) => {
                let options = BuildOptions {
                    patch_base,
                    max_payload: options.unpack.max_payload,
                    ..BuildOptions::default()
                };
                return Ok(project.filled(&project.edits(&options)?, &options)?.workspace);
            }
        };
        let user = like.map(|project| project.folder.user_decisions.clone()).unwrap_or_default();
        let text = user.write();
        let tree = identified(game, &ReadOptions { decisions: Some(&text), ..options.clone() })?.tree;
        let decisions = Decisions::with_profile(user, profile_of(&tree))?;
        Ok(Workspace::new(tree, InGame(game.source()), decisions))
    }

    pub(super) fn project(self) -> Option<&'a Project<'a>> {
        if let Self::Folder(project, _) = self { Some(project) } else { None }
    }
}

/// The code page that the rules give an asset.
pub(super) fn code_page_of<'a>(workspace: &'a Workspace, rules: &Rules<'a>, id: NodeId) -> Option<&'a str> {
    let ruled = rules.of(&workspace.tree, id).into_iter().rev().find_map(|rule| rule.form.code_page());
    ruled.or(workspace.decisions.code_page.as_deref())
}
