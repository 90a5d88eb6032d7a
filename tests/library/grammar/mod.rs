//! Games from a grammar of layouts, each with a loader that reads it as its code would. A build is right or refused.

mod code;
mod framing;
mod layout;

use crate::common::payloads::{Random, noise, text};
use layout::{CODE, FREE, Files, Layout};
use rnc::game::{self, BuildOptions, Error, Game, Memory, Project, ReadOptions, Source};

#[derive(Clone, Copy, PartialEq)]
enum User {
    /// Gives each question its true answer, and follows all advice that is true of the game.
    Knows,
    /// Pastes each refusal as it stands.
    Pastes,
}

fn build_with_answers(
    user: User,
    layout: &Layout,
    old: &Files,
    work: &Memory,
    options: &BuildOptions,
) -> Result<Files, Error> {
    const MOST_ROUNDS: usize = 6;

    for round in 0..MOST_ROUNDS {
        let built = Memory::new();
        let Err(error) = Project::open(work).unwrap().build(&built, options) else {
            return Ok(built.into_files().into_iter().collect());
        };
        let mut answers = String::new();
        for (_, cause) in error.causes() {
            match cause {
                _ if user == User::Pastes && round > 0 => {}
                Error::Leftover { tables: lines, .. } | Error::NoRoom { lines, .. }
                    if user == User::Pastes =>
                {
                    answers += lines;
                }
                Error::Leftover { questions, .. } => {
                    for question in questions {
                        let is_read = layout.reads(old, &question.reject);
                        answers += if is_read { &question.confirm } else { &question.reject };
                    }
                }
                Error::NoRoom { lines, .. } if layout.may_follow(lines) => {
                    answers += &lines.replace("#   ", "")
                }
                _ => {}
            }
        }
        if answers.is_empty() {
            return Err(error);
        }
        work.insert(
            "rnc.toml",
            [work.read("rnc.toml".as_ref(), usize::MAX).unwrap(), answers.into()].concat(),
        );
    }
    panic!("the questions do not end");
}

/// Whether a game with edits that grow was built. One whose edits fit must be.
fn builds(seed: u64, user: User) -> bool {
    let random = &mut Random(seed);
    let layout = Layout::random(random);
    let content = |(member, &is_packed): (usize, &bool)| {
        if is_packed {
            text(seed * 16 + member as u64, 1100 + 170 * member)
        } else {
            noise(seed, 45 + member, 256)
        }
    };
    let original: Vec<_> = layout.members.iter().enumerate().map(content).collect();
    let (old, game, work) = (layout.make(&original), Memory::new(), Memory::new());
    layout.check(&old, &old, &original);
    old.iter().for_each(|(path, bytes)| game.insert(path, bytes.clone()));
    let is_image = layout.is_image();
    let (rom, source) = (std::path::Path::new("DATA"), &game);
    game::extract(
        if is_image { Game::Image(source, rom) } else { Game::Folder(source) },
        &work,
        &ReadOptions::default(),
    )
    .unwrap();
    let assets: Vec<_> = work
        .entries()
        .unwrap()
        .into_iter()
        .map(|it| (work.read(&it.path, usize::MAX).unwrap(), it.path))
        .collect();

    let mut has_grown = false;
    for grows in [false, true] {
        let mut contents = original.clone();
        for member in [random.below(original.len()), original.len() - 1]
            .into_iter()
            .take(1 + random.below(2))
            .filter(|&it| layout.members[it])
        {
            let kept = original[member].len() - 500;
            contents[member] = if grows {
                [&original[member][..], &noise(seed, 50 + random.below(900), 256)].concat()
            } else {
                [&original[member][..kept], &[0; 500]].concat()
            };
        }
        for (old, new) in original.iter().zip(&contents) {
            assets
                .iter()
                .filter(|(bytes, _)| bytes == old)
                .for_each(|(_, path)| work.insert(path, new.clone()));
        }
        let mut options = BuildOptions::default();
        options.relocate = grows;
        options.use_padding = grows && layout.is_rom && !is_image;
        let end = old[rom].len() - CODE;
        options.free.extend((grows && is_image).then(|| end - FREE + 16..end));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            match build_with_answers(user, &layout, &old, &work, &options) {
                Ok(built) => {
                    layout.check(&old.clone().into_iter().chain(built).collect(), &old, &contents);
                    true
                }
                Err(error) => {
                    let lacks_room = |(_, cause): &(_, &Error)| {
                        use game::Obstacle::{InOrder, NoSpace, TooNarrow};
                        matches!(
                            cause,
                            Error::NoRoom { obstacle: NoSpace { .. } | InOrder | TooNarrow { .. }, .. }
                        )
                    };
                    assert!(
                        user == User::Pastes || grows && error.causes().iter().all(lacks_room),
                        "{error}"
                    );
                    false
                }
            }
        }));
        has_grown = outcome.unwrap_or_else(|_| panic!("seed {seed}, grows: {grows}, {layout:?}"));
    }
    has_grown
}

/// Seeds whose games have a rare coincidence.
const HARD: [u64; 19] =
    [187, 242, 262, 348, 349, 365, 526, 551, 663, 866, 1045, 1123, 1433, 1605, 1709, 1806, 2051, 2377, 2448];

/// How many games were refused, and how many there were.
fn refused(user: User) -> (usize, usize) {
    use rayon::prelude::*;
    let games = std::env::var("RNC_SEEDS").map_or(150, |games| games.parse().unwrap());
    let refused = (1..=games).into_par_iter().chain(HARD).filter(|&seed| !builds(seed, user)).count();
    println!("{refused} of {games} were refused");
    (refused, games as usize)
}

#[test]
fn every_build_is_right_or_refused_and_most_are_right() {
    let (refused, games) = refused(User::Knows);
    assert!(refused * 5 <= games);
}

#[test]
fn a_refusal_that_is_pasted_as_it_stands_gives_no_wrong_game() {
    let (refused, games) = refused(User::Pastes);
    assert!(refused * 2 <= games);
}
