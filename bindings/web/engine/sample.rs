//! A small Mega Drive ROM of the project's samples, for a visitor who has no game at hand. It has no code.

use rnc::game::{self, BuildOptions, Checksum, Error, Game, Memory, Project, ReadOptions};
use rnc::{Level, PackOptions};

const TILES: &[u8] = include_bytes!("../../../corpus/plain/tiles.bin");
const MAP: &[u8] = include_bytes!("../../../corpus/plain/map.bin");
const TEXT: &str = include_str!("../../../corpus/plain/text.txt");
const SOUND: &[u8] = include_bytes!("../../../corpus/plain/sound.raw");

/// Stone, moss, gold and water, as the console stores colours.
const COLOURS: [u16; 16] = [
    0x200, 0x422, 0x644, 0x866, 0xA88, 0xECC, 0x242, 0x284, 0x4C8, 0x026, 0x26A, 0x4AE, 0x8EE, 0x842, 0xC84,
    0xEC8,
];

const SIGNATURE_AT: usize = 0x100;
const LAST_ADDRESS_AT: usize = 0x1A4;
const TABLE_AT: usize = 0x200;
const STREAMS_AT: usize = 0x400;
const SIZE: usize = 0x5000;

pub fn rom() -> Result<Vec<u8>, Error> {
    let palette: Vec<_> = COLOURS.iter().flat_map(|colour| colour.to_be_bytes()).collect();
    let lines: Vec<_> = TEXT.split_inclusive('\n').collect();
    let chapters = lines.chunks(30).map(|lines| lines.concat().into_bytes());
    let assets = TILES.chunks(TILES.len() / 2).chain([&palette[..], MAP]).map(Vec::from);

    let mut rom = vec![0; STREAMS_AT];
    rom[SIGNATURE_AT..][..16].copy_from_slice(b"SEGA MEGA DRIVE ");
    rom[LAST_ADDRESS_AT..][..4].copy_from_slice(&(SIZE as u32 - 1).to_be_bytes());
    for (row, asset) in assets.chain(chapters).chain([SOUND.into()]).enumerate() {
        rom.resize(rom.len().next_multiple_of(2), 0);
        let address = rom.len() as u32;
        rom[TABLE_AT + 4 * row..][..4].copy_from_slice(&address.to_be_bytes());
        rom.extend(rnc::pack(&asset, &PackOptions::new().level(Level::ProPack))?);
    }
    rom.resize(SIZE, 0xFF);
    with_checksum(rom)
}

fn with_checksum(rom: Vec<u8>) -> Result<Vec<u8>, Error> {
    let (files, work, mut options) = (Memory::new(), Memory::new(), BuildOptions::default());
    files.insert("rom", rom);
    game::extract(Game::Image(&files, "rom".as_ref()), &work, &ReadOptions::default())?;
    options.checksum = Some(Checksum::Auto);
    Project::open(&work)?.build(&files, &options)?;
    Ok(files.remove("rom").unwrap_or_default())
}
