use super::*;

/// Blocks of 100 bytes that lie wall to wall from 1000 on, in a file of 4000 bytes. They need these lengths.
fn area(needs: &[usize]) -> Area {
    let block = |(nth, &needs): (usize, &usize)| {
        let position = 1000 + 100 * nth;
        Block {
            position,
            slot: 100,
            needs,
            least: needs,
            shifting: position..position + 100,
            carried: position..position + 100,
            can_move: true,
            can_leave: true,
            is_tied: false,
            is_anchored: false,
            reach: 0..usize::MAX,
            is_upper_half: false,
        }
    };
    Area {
        blocks: needs.iter().enumerate().map(block).collect(),
        step: 2,
        gain: 4000..4000,
        ..Area::default()
    }
}

fn with_free(mut area: Area, free: Range<usize>) -> Area {
    area.free.push(free);
    area
}

fn positions(area: &Area) -> Vec<usize> {
    let spots = lay_out(area).unwrap().spots;
    area.blocks
        .iter()
        .zip(spots)
        .map(|(block, spot)| block.position.saturating_add_signed(spot.shift))
        .collect()
}

#[test]
fn a_stream_moves_alone_and_takes_what_is_tied_to_it() {
    let mut area = with_free(area(&[100, 151, 100, 100]), 3001..3500);
    assert_eq!(positions(&area), [1000, 3002, 1200, 1300]);
    area.blocks[2].is_tied = true;
    assert_eq!(positions(&area), [1000, 3002, 3154, 1300]);
}

#[test]
fn a_stream_keeps_to_one_bank_and_to_its_reach() {
    let mut area = Area { bank: Some(2048), ..with_free(area(&[150, 100]), 1950..3000) };
    assert_eq!(positions(&area)[0], 2048);
    area.blocks[0].reach = 0..2048;
    assert_eq!(lay_out(&area).unwrap_err()[0].missing, 50);
}

#[test]
fn an_archive_is_laid_out_in_order() {
    let mut area = Area { is_archive: true, gain: 1300..9000, takes_strays: true, ..area(&[100, 151, 100]) };
    assert_eq!((positions(&area), lay_out(&area).unwrap().end), (vec![1000, 1100, 1252], 1352));
    area.blocks.iter_mut().for_each(|block| block.can_leave = false);
    area.blocks[2].reach = 0..1250;
    assert_eq!(lay_out(&area).unwrap_err()[0].out_of_reach, Some(2));
}

#[test]
fn a_full_run_takes_its_room_from_the_nearest_streams() {
    let mut area = area(&[100, 100, 130, 100, 100]);
    area.blocks.iter_mut().for_each(|block| block.least -= 12);
    assert_eq!(positions(&area), [1000, 1100, 1194, 1312, 1400]);
    area.blocks[3].can_move = false;
    assert_eq!(positions(&area), [1000, 1094, 1182, 1300, 1400]);
    area.blocks[2].can_move = false;
    assert_eq!(lay_out(&area).unwrap_err()[0].missing, 18);
}

fn random_area(state: &mut u64) -> Area {
    let mut below = |limit: usize| {
        *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (*state >> 33) as usize % limit
    };
    let needs: Vec<_> =
        (0..2 + below(9)).map(|_| if below(4) == 0 { 60 + below(160) } else { 100 }).collect();
    let mut area = area(&needs);
    for (nth, block) in area.blocks.iter_mut().enumerate() {
        block.least -= below(30);
        block.can_move = below(8) > 0;
        block.can_leave = block.can_move && below(4) > 0;
        block.is_tied = nth > 0 && below(5) == 0;
        block.is_anchored = below(12) == 0;
        block.reach = 0..[usize::MAX, usize::MAX, 3200][below(3)];
    }
    let end = 1000 + 100 * needs.len();
    area.free = vec![end..end + below(3) * 40, 3000 + below(99)..3100 + below(900)];
    area.gain.end += below(2) * 500;
    area.step = 1 << below(3);
    area.bank = [None, Some(4000)][below(2)];
    [area.takes_strays, area.is_archive, area.shrinks_first] = [2, 3, 5].map(|odds| below(odds) == 0);
    area
}

#[test]
fn no_layout_overlaps_or_breaks_a_limit() {
    let (mut state, mut laid_out) = (1, 0);
    for _ in 0..5000 {
        let area = random_area(&mut state);
        let Ok(Spots { spots, .. }) = lay_out(&area) else { continue };
        laid_out += 1;
        let usable = area
            .blocks
            .iter()
            .map(|block| block.shifting.clone())
            .chain(area.free.clone())
            .chain([area.gain.clone()]);
        let usable = merge(usable.collect());
        let mut places: Vec<Range<usize>> = Vec::new();
        for (nth, (block, spot)) in area.blocks.iter().zip(&spots).enumerate() {
            let start = block.position.saturating_add_signed(spot.shift);
            let place = start..start + block.slot.saturating_add_signed(spot.growth);
            assert!(place.len() >= block.least && spot.shift % area.step as isize == 0, "{area:?}");
            assert!(spot.shift == 0 || block.can_move && block.reach.contains(&start), "{area:?}");
            assert!(!spot.has_left() || block.can_leave, "{area:?}");
            assert!(!block.is_anchored || spot.has_left() || place.end == block.shifting.end, "{area:?}");
            assert!(!block.is_tied || places[nth - 1].end == start, "{area:?}");
            places.push(place);
        }
        places.extend(spots.iter().filter_map(|spot| spot.mark).map(|mark| mark..mark + MARK_LEN));
        places.sort_by_key(|place| place.start);
        assert!(places.is_sorted_by(|a, b| a.end <= b.start), "{area:?}");
        let is_usable = |place: &Range<usize>| {
            usable.iter().any(|stretch| stretch.start <= place.start && place.end <= stretch.end)
        };
        assert!(places.iter().all(is_usable), "{area:?}");
    }
    assert!(laid_out > 2500, "{laid_out}");
}
