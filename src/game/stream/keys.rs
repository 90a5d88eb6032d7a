//! Settles a stream's key, with the help of the other streams of the same job.

use crate::analyze::recipe::propack_recipe;
use crate::analyze::scan::sound_streams;
use crate::game::model::{self, Evidence, KeyChoice};
use crate::media::bundle;
use crate::media::medium::{Medium, Opening};
use crate::{Error, Header, Keys, UnpackOptions};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::Cursor;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const KEYS: usize = 1 << u16::BITS;

/// Other streams settle a key only if chance alone would make them agree less often than this.
const COINCIDENCE: f64 = 1e-3;

/// A stream that more keys fit tells too little to be worth counting.
const MOST_OF_A_VOTER: usize = 256;

/// The most keys that are each tried with a search for the settings.
const FEW: usize = 16;

/// A longer payload is not repacked to find its key.
const LONGEST_REPACKED: usize = 4 << 20;

/// A payload counts as at least a disk block, which bounds the number of files too.
const LEAST_CHARGE: u64 = 4096;

/// How much a job may unpack, whether or not it turns out to be sound.
pub(crate) struct Budget {
    limit: u64,
    spent: AtomicU64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, spent: 0.into() }
    }

    pub fn spend(&self, bytes: usize) -> Result<(), model::Error> {
        let charge = LEAST_CHARGE.max(bytes as u64);
        match self.spent.fetch_add(charge, Relaxed) + charge > self.limit {
            true => Err(model::Error::OverTotal { limit: self.limit }),
            false => Ok(()),
        }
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
pub(crate) type Neighbours<'a> = Box<dyn Fn(&mut dyn FnMut(&[u8])) + Sync + 'a>;

/// The keyed streams of one job. They are read only if some stream's own keys leave a doubt.
pub(crate) struct KeyRing<'a> {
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

    fn by_votes(&self, fitting: &Keys) -> Option<Vec<u16>> {
        let votes = self.votes();
        let candidates = fitting.count();
        let own_vote = usize::from(votes.voters.contains(fitting));
        let support = |key: &u16| votes.by_key.get(key).map_or(0, |votes| votes - own_vote);
        let mut keys: Vec<_> = match candidates <= MOST_OF_A_VOTER {
            true => fitting.iter().collect(),
            false => votes.favourites.iter().copied().filter(|&key| fitting.contains(key)).collect(),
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
        let first = fitting.next();
        if fitting.next().is_none() { first } else { None }
    }
}

/// Shows each run of plain bytes in a file.
pub(crate) fn each_plain_run(file: Cow<[u8]>, is_flat: bool, visit: &mut dyn FnMut(&[u8])) {
    if is_flat {
        return visit(&file);
    }
    let members = bundle::recognise(&file).and_then(|bundle| (bundle.read)(&mut Cursor::new(&file)).ok());
    let files =
        members.map_or(vec![file], |members| members.into_iter().map(|(_, bytes)| bytes.into()).collect());
    for bytes in files {
        match Medium::open(bytes, Opening::default()) {
            Ok(medium) => (0..medium.pieces.len()).for_each(|piece| visit(&medium.read(piece))),
            Err(bytes) => visit(&bytes),
        }
    }
}
