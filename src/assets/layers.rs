//! Steel Sky's layers: the tiles of a room that are drawn again in front of the actors.
//!
//! A layer has tiles like the room's, in which 0 is clear. Its grid has a 16-bit number for each tile of the room:
//! 0 for none, or else 1 more than the number of the layer's tile.

const TILE: usize = 16 * 8;

/// A number with this bit stands for no tile.
const DUMMY: usize = 0x8000;

/// Each tile of the room that `grid` covers, and the tile of the layer that covers it.
fn pairs(grid: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let numbers = grid.as_chunks().0.iter().map(|&word| usize::from(u16::from_le_bytes(word)));
    numbers
        .enumerate()
        .filter(|&(_, number)| number != 0 && number & DUMMY == 0)
        .map(|(cell, number)| (cell, number - 1))
}

fn tile(bytes: &[u8], nth: usize) -> Option<&[u8]> {
    bytes.get(nth * TILE..)?.get(..TILE)
}

/// Whether `layer` and `grid` draw parts of `room` again.
pub fn belong(room: &[u8], layer: &[u8], grid: &[u8]) -> bool {
    if grid.len() != room.len() / TILE * 2 || !layer.len().is_multiple_of(TILE) {
        return false;
    }
    let mut drawn = 0;
    let mut same = 0;
    for (cell, nth) in pairs(grid) {
        let (Some(under), Some(over)) = (tile(room, cell), tile(layer, nth)) else { return false };
        drawn += over.iter().filter(|&&pixel| pixel != 0).count();
        same += over.iter().zip(under).filter(|&(over, under)| *over != 0 && over == under).count();
    }
    2 * same > drawn
}

/// Each pixel of `room` that `layer` draws again, and its place there.
fn covered(room: &[u8], layer: &[u8], grid: &[u8]) -> Vec<(usize, usize)> {
    let pixels =
        pairs(grid).flat_map(|(cell, nth)| (0..TILE).map(move |at| (cell * TILE + at, nth * TILE + at)));
    let is_drawn = |&(under, over): &(usize, usize)| {
        layer.get(over).is_some_and(|pixel| *pixel != 0 && room.get(under) == Some(pixel))
    };
    pixels.filter(is_drawn).collect()
}

/// A 0 would let actors show through a layer. So where one is painted under `layer`, the room gets `black`.
pub fn keep_solid(old_room: &[u8], new_room: &mut [u8], layer: &[u8], grid: &[u8], black: u8) {
    for (under, _) in covered(old_room, layer, grid) {
        if new_room[under] == 0 {
            new_room[under] = black;
        }
    }
}

/// Repaints each pixel of `layer` under which the room has changed. It returns whether the layer could follow: it
/// cannot become 0, and two places that share one of its tiles cannot differ.
pub fn follow(old_room: &[u8], new_room: &[u8], layer: &mut [u8], grid: &[u8]) -> bool {
    let covered = covered(old_room, layer, grid);
    for &(under, over) in &covered {
        if new_room[under] != old_room[under] && new_room[under] != 0 {
            layer[over] = new_room[under];
        }
    }
    covered.iter().all(|&(under, over)| layer[over] == new_room[under])
}

#[test]
fn a_layer_follows_its_room() {
    let room = [[1; TILE], [2; TILE]].concat();
    let mut layer = [[2; TILE / 2], [0; TILE / 2]].concat();
    let grid = [0, 0, 1, 0];
    assert!(belong(&room, &layer, &grid) && !belong(&room, &layer, &[1, 0, 0, 0]));
    assert!(follow(&room, &[7; 2 * TILE], &mut layer, &grid));
    assert_eq!(layer, [[7; TILE / 2], [0; TILE / 2]].concat());
}

#[test]
fn black_paint_leaves_a_layer_solid() {
    let (room, mut layer, mut painted) = ([2; 2 * TILE], [2; TILE], [0; 2 * TILE]);
    let grid = [0, 0, 1, 0];
    assert!(!follow(&room, &painted, &mut layer, &grid) && layer == [2; TILE]);
    keep_solid(&room, &mut painted, &layer, &grid, 9);
    assert!(follow(&room, &painted, &mut layer, &grid));
    assert_eq!((&painted[..], layer), (&[[0; TILE], [9; TILE]].concat()[..], [9; TILE]));
}
