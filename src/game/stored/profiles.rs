//! What is known about particular games. Each is an `rnc.toml`, so another game takes a file and a row.

use super::decisions::{Decisions, Patterns, bad};
use crate::game::model::Error;

const PROFILES: [(&str, &str); 5] = [
    ("cannon-fodder", include_str!("profiles/cannon-fodder.toml")),
    ("dungeon-keeper", include_str!("profiles/dungeon-keeper.toml")),
    ("magic-pockets", include_str!("profiles/magic-pockets.toml")),
    ("steel-sky", include_str!("profiles/steel-sky.toml")),
    ("syndicate-amiga", include_str!("profiles/syndicate-amiga.toml")),
];

/// The name that turns profiles off.
const NONE: &str = "none";

pub(crate) fn named(name: &str) -> Result<Decisions, Error> {
    match PROFILES.iter().find(|(own, _)| *own == name) {
        Some((_, text)) => Decisions::parse(text),
        None if name == NONE => Ok(Decisions::default()),
        None => Err(bad(format!(
            "the profile {name:?} is not one of {}, {NONE}",
            PROFILES.map(|it| it.0).join(", ")
        ))),
    }
}

/// The profile of a game that has files of these names.
pub(crate) fn recognise(files: &[String]) -> Option<&'static str> {
    PROFILES.iter().map(|(name, _)| *name).find(|name| {
        let telling = named(name).expect("a test reads every profile").recognised_by;
        let patterns = Patterns::new(telling.iter().map(|it| (it, 0)));
        files.iter().any(|file| patterns.matching(file).next().is_some())
    })
}

#[test]
fn every_profile_is_read_and_chosen_by_its_own_files() {
    for (name, _) in PROFILES {
        let file = named(name).unwrap().recognised_by[0].replace('*', "x").to_uppercase();
        assert_eq!(recognise(&[format!("game/{file}")]), Some(name));
    }
    assert_eq!(recognise(&["game.dat".into()]), None);
}
