//! Some bits of a number, as a rule names them.

use serde::{Deserialize, Serialize};

/// No number that a rule reads has more bits.
const MOST_BITS: u32 = 40;

/// Bits that lie together, such as `"4-7"` or `"15"`. Bit 0 is the lowest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct Bits {
    lowest: u32,
    count: u32,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "bits must be like \"4-7\"")]
enum Written {
    One(u32),
    Text(String),
}

impl TryFrom<Written> for Bits {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let text = match written {
            Written::One(bit) => bit.to_string(),
            Written::Text(text) => text,
        };
        let (from, to) = text.split_once('-').unwrap_or((&text, &text));
        match [from, to].map(|end| end.trim().parse::<u32>()) {
            [Ok(from), Ok(to)] if from.max(to) < MOST_BITS => {
                Ok(Self::new(from.min(to), from.abs_diff(to) + 1))
            }
            _ => Err(format!("the bits {text:?} are not like \"4-7\", or lie beyond any number")),
        }
    }
}

impl From<Bits> for String {
    fn from(Bits { lowest, count }: Bits) -> Self {
        if count == 1 { lowest.to_string() } else { format!("{lowest}-{}", lowest + count - 1) }
    }
}

impl Bits {
    /// They hold only 0.
    pub const NONE: Self = Self::new(0, 0);

    pub const fn new(lowest: u32, count: u32) -> Self {
        Self { lowest, count }
    }

    pub fn count(self) -> u32 {
        self.count
    }

    /// How many different values they hold.
    pub fn values(self) -> u64 {
        1 << self.count
    }

    pub fn mask(self) -> u64 {
        (self.values() - 1) << self.lowest
    }

    pub fn get(self, number: u64) -> u64 {
        (number & self.mask()) >> self.lowest
    }

    /// `number` with `value` in these bits.
    pub fn set(self, number: u64, value: u64) -> u64 {
        number & !self.mask() | (value << self.lowest) & self.mask()
    }
}

#[test]
fn bits_are_read_in_either_order() {
    let read = |text: &str| serde_json::from_str::<Bits>(text).ok();
    assert_eq!([r#""4-7""#, r#""7 - 4""#].map(read), [Some(Bits::new(4, 4)); 2]);
    assert_eq!(["11", r#""11""#].map(read), [Some(Bits::new(11, 1)); 2]);
    assert_eq!([r#""4-""#, r#""0-64""#, "-1"].map(read), [None; 3]);
    assert_eq!((Bits::new(4, 4).get(0xABC), Bits::new(4, 4).set(0xABC, 1)), (0xB, 0xA1C));
}
