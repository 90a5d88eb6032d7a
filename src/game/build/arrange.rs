//! Decides where the streams of a node go: where the user says, where they are, or where a layout finds room.

use super::arranger::{Arrangement, Arranger};
use super::blocks::Doubts;
use super::layout::{Spot, Spots};
use super::pack::Item;
use super::shape::Shape;
use super::slot::Surroundings;
use super::{by_hand, refusal};
use crate::game::model::{Error, Report};
use crate::media::Growth;

pub(super) fn arrange(
    around: &Surroundings,
    items: &[Item],
    report: &mut Report,
) -> Result<Arrangement, Error> {
    let mut arranger = Arranger::new(around, items);
    let freedom = arranger.freedom()?;
    let shape = Shape::of(around, freedom.moves);
    let sent = around.job.request.by_hand;
    if let Some((site, to)) =
        sent.and_then(|(id, to)| Some((around.links.streams.iter().position(|&stream| stream == id)?, to)))
    {
        let area = arranger.area(&shape, &freedom, Doubts::Unlimiting, true);
        let (area, layout) =
            by_hand::send(around, &shape, area, site, to, report).map_err(Error::at(around.name(site)))?;
        return Ok(arranger.arrangement(shape, &freedom, area, layout));
    }
    let area = arranger.area(&shape, &freedom, Doubts::Avoided, false);
    let is_too_long = |&site: &usize| {
        items[site].new.is_some()
            && items[site].bytes().len() > freedom.rooms[site].min(area.blocks[site].slot)
    };
    let too_long: Vec<_> = (0..items.len()).filter(is_too_long).collect();
    if let (Growth::Barred(why), Some(&site)) = (around.growth, too_long.first()) {
        return Err(Error::at(around.name(site))(Error::refused(format!("it grew, and {why}"))));
    }
    if too_long.is_empty() {
        let layout = Spots { spots: vec![Spot::default(); items.len()], end: 0 };
        return Ok(arranger.arrangement(shape, &freedom, area, layout));
    }
    let unmovable: Vec<_> =
        too_long.into_iter().filter(|&site| !items[site].slot.settings.relocate).collect();
    if !unmovable.is_empty() {
        return Err(refusal::without_moving(&mut arranger, &freedom, &unmovable));
    }
    match arranger.search(&freedom)? {
        Ok((area, layout)) => Ok(arranger.arrangement(shape, &freedom, area, layout)),
        Err(shortages) => Err(refusal::after_moving(&mut arranger, &freedom, &shortages)),
    }
}
