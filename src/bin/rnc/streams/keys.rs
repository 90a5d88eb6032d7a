//! Settles a stream's key, with the help of the other streams of the same command.

use anyhow::{Error, anyhow};
use rnc::Keys;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

const KEYS: usize = 1 << u16::BITS;

/// Other streams settle a key only if chance alone would make them agree less often than this.
const COINCIDENCE: f64 = 1e-3;

/// The most keys that a message lists.
const LISTED: usize = 16;

/// The keys that remain possible for a stream.
pub struct Verdict {
    /// Never empty.
    pub keys: Vec<u16>,
    /// They all give one payload.
    pub same_payload: bool,
    /// Other streams ruled some out.
    pub narrowed: bool,
}

impl Verdict {
    pub fn list(&self) -> String {
        list(self.keys.iter().copied())
    }

    pub fn ambiguity(&self) -> Error {
        match self.keys.len() {
            KEYS => anyhow!("it needs a key, and has no checksum to find one by: give it with --key"),
            count => anyhow!(
                "it needs a key, and {count} fit: {}. Give one with --key, or name more of the game's files",
                self.list()
            ),
        }
    }
}

pub fn list(mut keys: impl Iterator<Item = u16>) -> String {
    let listed: Vec<_> = keys.by_ref().take(LISTED).map(|key| format!("{key:#06x}")).collect();
    match keys.count() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

/// For each key, how many streams it fits.
struct Votes {
    by_key: Vec<u32>,
    total: usize,
    /// The hashes of the sets that voted. A copy of a stream is no new evidence.
    voters: HashSet<u64>,
    hasher: RandomState,
}

impl Votes {
    fn id(&self, keys: &Keys) -> u64 {
        self.hasher.hash_one(keys)
    }
}

type Gather<'a> = Box<dyn Fn(&mut dyn FnMut(Keys)) + Sync + 'a>;

/// The keyed streams of one command. They are read only if some stream's own keys leave a doubt.
pub struct KeyRing<'a> {
    gather: Gather<'a>,
    votes: OnceLock<Votes>,
}

impl<'a> KeyRing<'a> {
    /// `gather` reports the keys of each keyed stream. Other threads wait for it, so it must not use rayon.
    pub fn new(gather: impl Fn(&mut dyn FnMut(Keys)) + Sync + 'a) -> Self {
        Self { gather: Box::new(gather), votes: OnceLock::new() }
    }

    fn votes(&self) -> &Votes {
        self.votes.get_or_init(|| {
            let mut votes =
                Votes { by_key: vec![0; KEYS], total: 0, voters: HashSet::new(), hasher: RandomState::new() };
            (self.gather)(&mut |keys| {
                if votes.voters.insert(votes.id(&keys)) {
                    keys.iter().for_each(|key| votes.by_key[usize::from(key)] += 1);
                    votes.total += keys.iter().count();
                }
            });
            votes
        })
    }

    pub fn settle(&self, own: &Keys) -> Verdict {
        let mut keys: Vec<u16> = own.iter().collect();
        let candidates = keys.len();
        if candidates > 1 {
            let votes = self.votes();
            let own_vote = u32::from(votes.voters.contains(&votes.id(own)));
            let support = |key: &u16| votes.by_key[usize::from(*key)] - own_vote;
            let most = keys.iter().map(support).max().unwrap_or(0);
            // If each file had a key of its own, a wrong key would gather this many votes on average.
            let mean = (votes.total - candidates * own_vote as usize) as f64 / KEYS as f64;
            let log_chance: f64 = (1..=most).map(|nth| (mean / f64::from(nth)).ln()).sum();
            if log_chance + (candidates as f64).ln() < COINCIDENCE.ln() {
                keys.retain(|key| support(key) == most);
            }
        }
        let same_payload = keys.iter().all(|&key| own.same_payload(keys[0], key));
        Verdict { narrowed: keys.len() < candidates, same_payload, keys }
    }

    /// The one key that fits every stream, for a stream that is too damaged to have a say.
    pub fn shared(&self) -> Option<u16> {
        let votes = self.votes();
        let mut fitting =
            (0..=u16::MAX).filter(|&key| votes.by_key[usize::from(key)] as usize == votes.voters.len());
        fitting.next().filter(|_| fitting.next().is_none())
    }
}
