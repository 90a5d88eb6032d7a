//! Runs jobs in turns, so that a busy moment slows them all, and gives a median and a range.

use std::fmt;
use std::time::Instant;

/// A figure for each round. Those of a peer that is missing are NaN.
pub struct Rounds(Vec<f64>);

impl Rounds {
    fn sorted(&self) -> Vec<f64> {
        let mut figures = self.0.clone();
        figures.sort_by(f64::total_cmp);
        figures
    }

    pub fn median(&self) -> f64 {
        self.sorted()[self.0.len() / 2]
    }

    /// The ratio in each round.
    pub fn over(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(own, other)| own / other).collect())
    }
}

impl fmt::Display for Rounds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = f.precision().unwrap_or(1);
        match self.sorted()[..] {
            [least, .., most] if !least.is_nan() => {
                write!(f, "{:.digits$} ({least:.digits$} to {most:.digits$})", self.median())
            }
            _ => f.write_str("-"),
        }
    }
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// What `measure` gives for each of `jobs`.
pub fn in_turns<T, const N: usize>(
    rounds: usize,
    jobs: [T; N],
    mut measure: impl FnMut(&T) -> f64,
) -> [Rounds; N] {
    let mut all = [(); N].map(|()| Rounds(Vec::new()));
    for _ in 0..rounds {
        for (job, figures) in jobs.iter().zip(&mut all) {
            figures.0.push(measure(job));
        }
    }
    all
}
