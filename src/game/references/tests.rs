//! Each kind of reference, in made-up bytes. A stream is only a place here, as the search never unpacks one.

use super::{Links, Reach, look_inside, search};
use crate::game::model::{
    Container, Encoding, Holds, Memory, Node, Packing, ROOT, Reference, Role, Site, Stream, Tree,
};
use crate::game::walk::{InGame, Walk};

const LENGTHS: [usize; 8] = [738, 811, 768, 900, 833, 1290, 873, 967];

fn noise(len: usize) -> Vec<u8> {
    let step = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    std::iter::successors(Some(7), step).map(|state| (state >> 24) as u8).take(len).collect()
}

fn sites(first: usize, align: usize) -> Vec<Site> {
    let mut position = first;
    let site = |&stream_len: &usize| {
        let site = Site { position, stream_len, payload_len: 3 * stream_len + 1 };
        position = site.end().next_multiple_of(align);
        site
    };
    LENGTHS.iter().map(site).collect()
}

fn write(bytes: &mut [u8], field: Reference, site: &Site) {
    bytes[field.range()].copy_from_slice(&field.bytes(site).unwrap());
}

/// Writes a column of `way`, which starts at its place.
fn write_rows(bytes: &mut [u8], way: Reference, stride: usize, sites: &[Site]) {
    sites.iter().enumerate().for_each(|(row, site)| write(bytes, way.at(way.place.at + row * stride), site));
}

fn links(bytes: &[u8], sites: &[Site]) -> Links {
    let mut tree = Tree::new(false, false);
    let file = tree.add(
        ROOT,
        Node { len: bytes.len(), container: Some(Container::Streams), ..Node::file("game", false) },
    );
    let packing = Packing {
        format: Default::default(),
        method: crate::Method::One,
        key: None,
        lock: false,
        window: None,
    };
    for site in sites {
        let stream = Stream {
            position: site.position,
            len: site.stream_len,
            // No stream is there, so the walk passes over it.
            hash: crate::game::model::sha256(b""),
            path: None,
            is_whole: false,
            room: None,
            padding: 0,
            packing,
            possible_keys: None,
            references: Vec::new(),
            header_bytes: 0,
        };
        tree.add(file, Node::new(Role::Payload(stream.into()), site.payload_len));
    }
    let files = Memory::new();
    files.insert("game", bytes);
    let mut all = [Links::new(&tree, file, bytes, &tree[file].children)];
    look_inside(&mut all[0], &tree, bytes, 0);
    search(Walk::shipped(&tree, &InGame(&files)), &mut all, &[], Reach::Everywhere).unwrap();
    let [links] = all;
    links
}

fn field_at(links: &Links, at: usize) -> Reference {
    *links.fields().find(|field| field.place.at == at).unwrap_or_else(|| panic!("nothing at {at:#x}"))
}

fn address(encoding: Encoding, base: i64, at: usize) -> Reference {
    Reference::field(Holds::Address, encoding, base).at(at)
}

fn game_boy() -> Vec<u8> {
    let mut rom = noise(0x2_0000);
    rom[0x104..0x108].copy_from_slice(&[0xCE, 0xED, 0x66, 0x66]);
    rom
}

#[test]
fn a_table_is_found_with_any_base() {
    let sites = sites(0x1000, 2);
    for (encoding, base) in [(Encoding::U32Be, 0), (Encoding::U24Le, 0x2340), (Encoding::U16Be, -0x800)] {
        let mut bytes = noise(0x4000);
        write_rows(&mut bytes, address(encoding, base, 0x200), 6, &sites);
        let found = field_at(&links(&bytes, &sites), 0x200 + 6 * 3);
        assert_eq!((found.encoding, found.base, found.is_doubt), (Some(encoding), base, false));
    }
}

#[test]
fn a_rounded_length_gives_its_step() {
    let sites = sites(0x1000, 16);
    for (align, unit, at, stride) in [(64, 0, 0x204, 8), (0, 16, 0x204, 8), (0, 16, 0x600, 2)] {
        let mut bytes = noise(0x4000);
        write_rows(&mut bytes, address(Encoding::U32Be, 0, 0x200), 8, &sites);
        let length =
            Reference { align, unit, ..Reference::field(Holds::StreamLength, Encoding::U16Be, 0).at(at) };
        write_rows(&mut bytes, length, stride, &sites);
        let found = field_at(&links(&bytes, &sites), at + stride);
        assert_eq!(
            (found.holds, found.align, found.unit, found.is_doubt),
            (Holds::StreamLength, align, unit, false)
        );
    }
}

#[test]
fn a_column_that_only_follows_the_lengths_is_asked_about() {
    let sites = sites(0x1000, 2);
    let mut bytes = noise(0x4000);
    write_rows(&mut bytes, address(Encoding::U32Be, 0, 0x200), 6, &sites);
    for (row, site) in sites.iter().enumerate() {
        bytes[0x204 + 6 * row..][..2].copy_from_slice(&((site.stream_len as u16 + 5) / 8).to_be_bytes());
    }
    let found = field_at(&links(&bytes, &sites), 0x204);
    assert_eq!((found.holds, found.unit, found.is_doubt), (Holds::StreamLength, 8, true));
}

#[test]
fn a_distance_counts_only_behind_its_instruction() {
    let sites = sites(0x1000, 2);
    let mut bytes = noise(0x4000);
    bytes[0x2FE..0x300].copy_from_slice(&[0x43, 0xFA]);
    for at in [0x300, 0x400] {
        write(&mut bytes, Reference::field(Holds::Distance, Encoding::I16Be, 0).at(at), &sites[2]);
    }
    let links = links(&bytes, &sites);
    let distances: Vec<_> =
        links.fields().filter(|field| field.holds == Holds::Distance).map(|field| field.place.at).collect();
    assert_eq!(distances, [0x300]);
}

#[test]
fn a_game_boy_has_its_own_encodings_and_its_banks_in_code() {
    let sites = sites(0xC123, 1);
    let mut rom = game_boy();
    write_rows(&mut rom, address(Encoding::U32Be, 0, 0x400), 4, &sites);
    rom[0x800..0x808].copy_from_slice(&[0x3E, 3, 0xEA, 0, 0x20, 0x01, 0x23, 0x41]);
    let links = links(&rom, &sites);
    assert!(links.fields().all(|field| field.encoding != Some(Encoding::U32Be)));
    assert!(!field_at(&links, 0x806).is_doubt);
    assert_eq!([0x801, 0x806].map(|at| field_at(&links, at).holds), [Holds::Bank, Holds::AddressInBank]);
}

#[test]
fn round_numbers_are_no_table_beside_a_lone_pointer() {
    let at_bank = |(bank, site): (usize, Site)| Site { position: 0x4000 * (bank + 1), ..site };
    let sites: Vec<_> = sites(0, 1).into_iter().take(7).enumerate().map(at_bank).collect();
    let mut rom = game_boy();
    write_rows(&mut rom, address(Encoding::GameBoy, 0, 0x400), 4, &sites);
    assert!(!field_at(&links(&rom, &sites), 0x404).is_doubt || links(&rom, &sites).fields().count() > 7);
    write(&mut rom, address(Encoding::GameBoyBankFirst, 0, 0x1000), &sites[2]);
    assert!(links(&rom, &sites).fields().all(|field| field.is_doubt));
}

#[test]
fn a_stream_with_no_pointer_may_follow_the_one_before_it() {
    let sites = sites(0x1000, 2);
    let mut bytes = noise(0x4000);
    let leaders: Vec<_> = sites.iter().step_by(2).copied().collect();
    write_rows(&mut bytes, address(Encoding::U32Be, 0, 0x200), 4, &leaders);
    let links = links(&bytes, &sites);
    let is_chained = |site: &usize| links.references[*site].iter().any(|field| field.holds == Holds::Chain);
    assert_eq!((0..8).filter(is_chained).collect::<Vec<_>>(), [1, 3, 5, 7]);
}
