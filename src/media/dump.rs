//! ROMs as copiers dumped them: interleaved, with swapped bytes, or behind a header.

use super::rom::{self, COPIER_HEADER, N64_MAGIC};
use super::{Effects, Form, Refusal};
use std::borrow::Cow;

/// An `.smd` block holds its odd bytes, and then its even ones.
const SMD_BLOCK: usize = 16 << 10;

struct Dump {
    name: &'static str,
    header: Vec<u8>,
    order: Order,
    plain_len: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Plain,
    /// Each group of this many bytes is backwards.
    Reversed(usize),
    Interleaved,
}

impl Order {
    fn group(self) -> usize {
        match self {
            Self::Plain => 1,
            Self::Reversed(group) => group,
            Self::Interleaved => SMD_BLOCK,
        }
    }

    fn outer(self, inner: usize) -> usize {
        match self {
            Self::Interleaved => {
                inner - inner % SMD_BLOCK + inner % SMD_BLOCK / 2 + (1 - inner % 2) * SMD_BLOCK / 2
            }
            _ => inner ^ (self.group() - 1),
        }
    }

    fn inner(self, outer: usize) -> usize {
        match self {
            Self::Interleaved => {
                outer - outer % SMD_BLOCK + outer % (SMD_BLOCK / 2) * 2 + 1
                    - outer % SMD_BLOCK / (SMD_BLOCK / 2)
            }
            _ => self.outer(outer),
        }
    }

    /// Gives each byte the value of the one at `from`.
    fn permute(self, bytes: &mut [u8], from: fn(Self, usize) -> usize) {
        for group in bytes.chunks_exact_mut(self.group()) {
            match self {
                Self::Interleaved => {
                    let old = group.to_vec();
                    group.iter_mut().enumerate().for_each(|(at, byte)| *byte = old[from(self, at)]);
                }
                _ => group.reverse(),
            }
        }
    }
}

pub(super) fn open(bytes: &mut Cow<[u8]>) -> Option<Box<dyn Form>> {
    let is_n64: fn(&[u8]) -> bool = |start| start.starts_with(&N64_MAGIC);
    let dumps = [
        (".smd dump", COPIER_HEADER, Order::Interleaved, rom::is_mega_drive as fn(&[u8]) -> bool),
        (".smd dump", 0, Order::Interleaved, rom::is_mega_drive),
        ("byte-swapped dump", 0, Order::Reversed(2), rom::is_mega_drive),
        ("byte-swapped .v64 dump", 0, Order::Reversed(2), is_n64),
        ("little-endian .n64 dump", 0, Order::Reversed(4), is_n64),
    ];
    let shuffled = dumps.into_iter().find(|&(_, header, order, is_rom)| {
        let Some(rom) = bytes.get(header..).filter(|rom| rom.len().is_multiple_of(order.group())) else {
            return false;
        };
        is_rom(&(0..0x200).map_while(|at| rom.get(order.outer(at)).copied()).collect::<Vec<_>>())
    });
    let (name, header, order) = match shuffled {
        Some((name, header, order, _)) => (name, header, order),
        None if bytes.len() % 1024 == COPIER_HEADER && rom::is_snes(&bytes[COPIER_HEADER..]) => {
            ("dump with a copier header", COPIER_HEADER, Order::Plain)
        }
        None => return None,
    };
    let bytes = bytes.to_mut();
    let header = bytes.drain(..header).collect();
    order.permute(bytes, Order::outer);
    Some(Box::new(Dump { name, header, order, plain_len: bytes.len() }))
}

impl Form for Dump {
    fn name(&self) -> &'static str {
        self.name
    }

    fn outer(&self, inner: usize) -> usize {
        self.header.len() + self.order.outer(inner)
    }

    fn inner(&self, outer: usize) -> Option<usize> {
        Some(self.order.inner(outer.checked_sub(self.header.len())?))
    }

    fn can_grow(&self) -> bool {
        true
    }

    fn close(&self, plain: &mut Vec<u8>, _: &Effects) -> Result<(), Refusal> {
        if !plain.len().is_multiple_of(self.order.group()) {
            return Err(Refusal::Because("this kind of dump cannot have the new length"));
        }
        let mut header = self.header.clone();
        if plain.len() != self.plain_len && !header.is_empty() {
            // A copier's header counts blocks: of 16 KiB in one byte, or of 8 KiB in two.
            match self.order {
                Order::Interleaved => header[0] = (plain.len() / SMD_BLOCK) as u8,
                _ => header[..2].copy_from_slice(&((plain.len() >> 13) as u16).to_le_bytes()),
            }
        }
        self.order.permute(plain, Order::inner);
        plain.splice(..0, header);
        Ok(())
    }
}
