//! What is known about particular games. Each is an `rnc.toml`, so another game takes a file and a row.

use super::decisions::{AssetRule, Decisions, bad};
use super::rules::Patterns;
use crate::Target;
use crate::game::model::{Error, ROOT, Tree};
use std::sync::LazyLock;

const PROFILES: [(&str, &str); 7] = [
    ("cannon-fodder", include_str!("profiles/cannon-fodder.toml")),
    ("dungeon-keeper", include_str!("profiles/dungeon-keeper.toml")),
    ("magic-pockets", include_str!("profiles/magic-pockets.toml")),
    ("sensible-soccer", include_str!("profiles/sensible-soccer.toml")),
    ("steel-sky", include_str!("profiles/steel-sky.toml")),
    ("syndicate-amiga", include_str!("profiles/syndicate-amiga.toml")),
    ("theme-park", include_str!("profiles/theme-park.toml")),
];

static PARSED: LazyLock<[(&str, Decisions); PROFILES.len()]> = LazyLock::new(|| {
    PROFILES.map(|(name, text)| (name, Decisions::parse(text).expect("a test reads every profile")))
});

/// The rows of the media that only an Amiga reads.
const AMIGA_DISKS: [&str; 2] = ["amiga", "sensible"];

/// The name that turns profiles off.
const NONE: &str = "none";

fn named(name: &str) -> Result<Decisions, Error> {
    if name == NONE {
        return Ok(Decisions::default());
    }
    let Some((_, profile)) = PARSED.iter().find(|(known, _)| *known == name) else {
        let names = PROFILES.map(|(name, _)| name).join(", ");
        return Err(bad(format!("the profile {name:?} is not one of {names}, {NONE}")));
    };
    Ok(profile.clone())
}

/// The profile of a game that has files of these names.
pub(crate) fn recognise(files: &[String]) -> Option<&'static str> {
    let has_any = |names: &[String]| {
        let mut patterns = Patterns::default();
        names.iter().for_each(|name| patterns.add(name, 0));
        files.iter().any(|file| !patterns.matching(file).is_empty())
    };
    let suits = |profile: &Decisions| has_any(&profile.recognised_by) && !has_any(&profile.ruled_out_by);
    PARSED.iter().find(|(_, profile)| suits(profile)).map(|(name, _)| *name)
}

/// A user may have renamed an image, so its medium counts too, as a name in brackets.
pub(crate) fn profile_of(tree: &Tree) -> Option<&'static str> {
    let files = tree.descendants(ROOT).filter_map(|id| tree[id].inner_path());
    let media = tree.descendants(ROOT).flat_map(|id| &tree[id].media).map(|row| format!("({row})"));
    recognise(&files.chain(media).collect::<Vec<_>>())
}

impl Decisions {
    /// The decoder that a game is known to have, by its profile or by its disk. A ROM's own header says more.
    pub fn known_target(&self, tree: &Tree) -> Option<Target> {
        let name = self.profile.as_deref().or_else(|| profile_of(tree));
        let profile = PARSED.iter().find(|(known, _)| Some(*known) == name);
        let is_of_amiga = |id| tree[id].media.iter().any(|row| AMIGA_DISKS.contains(&row.as_str()));
        let of_disk = || tree.descendants(ROOT).any(is_of_amiga).then_some(Target::Motorola68000);
        profile.and_then(|(_, profile)| profile.settings.target).or_else(of_disk)
    }

    /// These over a profile: the one that they name, or else `recognised`. What was guessed comes under both.
    pub fn with_profile(mut self, recognised: Option<&str>) -> Result<Self, Error> {
        let profile = self.profile.as_deref().or(recognised).map(named).transpose()?.unwrap_or_default();
        let (guessed, user_rules): (Vec<_>, Vec<_>) = self.asset.into_iter().partition(|rule| rule.guessed);
        let built_in =
            profile.asset.into_iter().map(|rule| AssetRule { is_of_profile: true, ..rule }).collect();
        self.asset = [guessed, built_in, user_rules].concat();
        self.code_page = self.code_page.or(profile.code_page);
        self.letters = profile.letters.into_iter().chain(self.letters).collect();
        Ok(self)
    }
}

#[test]
fn every_profile_is_read_and_chosen_by_its_own_files() {
    for (name, _) in PROFILES {
        let file = named(name).unwrap().recognised_by[0].replace(['*', '?'], "x").to_uppercase();
        assert_eq!(recognise(&[format!("game/{file}")]), Some(name));
    }
    assert_eq!(recognise(&["game.dat".into()]), None);
    assert_eq!(recognise(&["DATA/MISS01.DAT".into(), "DATA/HSPR-0.DAT".into()]), None);
}
