//! Settles a stream's key, with the help of the other streams of the same job.

use super::landmarks::sound_streams;
use super::survey::Budget;
use crate::analyze::recipe::propack_recipe;
use crate::{Error, Header, Keys, UnpackOptions};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::OnceLock;

const KEYS: usize = 1 << u16::BITS;

/// Other streams settle a key only if chance alone would make them agree less often than this.
const COINCIDENCE: f64 = 1e-3;

/// A stream that more keys fit tells too little to be worth counting.
const MOST_OF_A_VOTER: usize = 256;

/// The most keys that a message lists, or that are each tried with a search for the settings.
const FEW: usize = 16;

/// A longer payload is not repacked to find its key.
const LONGEST_REPACKED: usize = 4 << 20;

/// What ruled out keys that a stream's own checksum allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evidence {
    /// The other streams share the key.
    OtherStreams,
    /// Only this key gives a payload that packs to the same bytes.
    Repacking,
}

/// The keys that remain possible for a stream. It displays as a list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeyChoice {
    fitting: Keys,
    narrowed: Option<(Vec<u16>, Evidence)>,
}

impl KeyChoice {
    pub(super) fn any_of(fitting: Keys) -> Self {
        Self { fitting, narrowed: None }
    }

    /// The keys, lowest first. There is at least one.
    pub fn iter(&self) -> Box<dyn Iterator<Item = u16> + '_> {
        match &self.narrowed {
            Some((keys, _)) => Box::new(keys.iter().copied()),
            None => Box::new(self.fitting.iter()),
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.narrowed.as_ref().map_or(self.fitting.count(), |(keys, _)| keys.len())
    }

    /// Whether they all give one payload.
    pub fn same_payload(&self) -> bool {
        match &self.narrowed {
            Some((keys, _)) => keys.iter().all(|&key| self.fitting.same_payload(keys[0], key)),
            None => self.fitting.agree(),
        }
    }

    /// Why other keys that fit the checksum are not among them.
    pub fn evidence(&self) -> Option<Evidence> {
        self.narrowed.as_ref().map(|(_, evidence)| *evidence)
    }

    pub(super) fn first(&self) -> u16 {
        self.iter().next().expect("there is at least one")
    }

    pub(super) fn explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.count(), self.evidence()) {
            (1, None) => write!(f, "recovered key {self}"),
            (1, Some(Evidence::OtherStreams)) => {
                write!(f, "recovered key {self}, which the other files share")
            }
            (1, Some(Evidence::Repacking)) => {
                write!(
                    f,
                    "recovered key {self}: the only one of {} that repacks to the same bytes",
                    Self::any_of(self.fitting.clone())
                )
            }
            _ => write!(f, "these keys all give the same payload: {self}"),
        }
    }
}

impl fmt::Display for KeyChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let listed: Vec<_> = self.iter().take(FEW).map(|key| format!("{key:#06x}")).collect();
        f.write_str(&listed.join(", "))?;
        if self.count() > FEW { write!(f, " and {} more", self.count() - FEW) } else { Ok(()) }
    }
}

#[derive(Default)]
struct Votes {
    /// For each key, how many streams it fits.
    by_key: HashMap<u16, usize>,
    /// The keys with the most votes, the most first.
    favourites: Vec<u16>,
    total: usize,
    /// A copy of a stream is no new evidence.
    voters: HashSet<Keys>,
}

/// Shows the plain bytes of each file of the job. Other threads wait for it, so it must not use a thread pool.
pub(super) type Neighbours<'a> = Box<dyn Fn(&mut dyn FnMut(&[u8])) + Sync + 'a>;

/// The keyed streams of one job. They are read only if some stream's own keys leave a doubt.
pub(super) struct KeyRing<'a> {
    neighbours: Neighbours<'a>,
    options: UnpackOptions,
    max_total: u64,
    votes: OnceLock<Votes>,
}

impl<'a> KeyRing<'a> {
    pub fn new(options: &UnpackOptions, max_total: u64, neighbours: Neighbours<'a>) -> Self {
        Self { neighbours, options: options.clone(), max_total, votes: OnceLock::new() }
    }

    pub fn gather(&self) {
        self.votes();
    }

    fn votes(&self) -> &Votes {
        self.votes.get_or_init(|| {
            let (mut votes, budget) = (Votes::default(), Budget::new(self.max_total));
            (self.neighbours)(&mut |bytes| {
                let keyed = sound_streams(bytes, &self.options).filter(|(_, header)| header.keyed);
                for (offset, header) in
                    keyed.take_while(|(_, header)| budget.spend(header.payload_len).is_ok())
                {
                    let keys = Keys::find(&bytes[offset..], &self.options.clone().format(header.format)).ok();
                    if let Some(keys) = keys
                        .filter(|keys| keys.count() <= MOST_OF_A_VOTER && votes.voters.insert(keys.clone()))
                    {
                        keys.iter().for_each(|key| *votes.by_key.entry(key).or_default() += 1);
                        votes.total += keys.count();
                    }
                }
            });
            votes.favourites = votes.by_key.keys().copied().collect();
            votes.favourites.sort_by_key(|key| (std::cmp::Reverse(votes.by_key[key]), *key));
            votes.favourites.truncate(MOST_OF_A_VOTER);
            votes
        })
    }

    /// The keys of `stream`, which has this header.
    pub fn settle(&self, stream: &[u8], header: &Header) -> Result<KeyChoice, Error> {
        let options = self.options.clone().format(header.format);
        let mut choice = KeyChoice::any_of(Keys::find(stream, &options)?);
        if choice.count() > 1 {
            choice.narrowed = self.by_votes(&choice.fitting).map(|keys| (keys, Evidence::OtherStreams));
        }
        if !choice.same_payload() && choice.count() <= FEW && header.payload_len <= LONGEST_REPACKED {
            // A wrong key gives a payload that packs to other tokens.
            for search in [propack_recipe, crate::recipe] {
                let repacks = |&key: &u16| {
                    search(stream, &options.clone().key(key)).is_ok_and(|it| it.difference.is_none())
                };
                let repacking: Vec<_> = choice.iter().filter(repacks).collect();
                match repacking.len() {
                    0 => continue,
                    1 => choice.narrowed = Some((repacking, Evidence::Repacking)),
                    _ => {}
                }
                break;
            }
        }
        Ok(choice)
    }

    fn by_votes(&self, own: &Keys) -> Option<Vec<u16>> {
        let (votes, candidates) = (self.votes(), own.count());
        let own_vote = usize::from(votes.voters.contains(own));
        let support = |key: &u16| votes.by_key.get(key).map_or(0, |votes| votes - own_vote);
        let mut keys: Vec<_> = match candidates <= MOST_OF_A_VOTER {
            true => own.iter().collect(),
            false => votes.favourites.iter().copied().filter(|&key| own.contains(key)).collect(),
        };
        let most = keys.iter().map(support).max()?;
        // If each file had a key of its own, a wrong key would gather this many votes on average.
        let mean = (votes.total - candidates * own_vote) as f64 / KEYS as f64;
        let log_chance: f64 = (1..=most).map(|nth| (mean / nth as f64).ln()).sum();
        keys.retain(|key| support(key) == most);
        (log_chance + (candidates as f64).ln() < COINCIDENCE.ln() && keys.len() < candidates).then_some(keys)
    }

    /// The one key that fits every stream, for a stream that is too damaged to have a say.
    pub fn shared(&self) -> Option<u16> {
        let votes = self.votes();
        let mut fitting =
            votes.favourites.iter().copied().filter(|key| votes.by_key[key] == votes.voters.len());
        fitting.next().filter(|_| fitting.next().is_none())
    }
}
