//! Says why a stream finds no room, and what would help. Advice is given only if a trial with it works.

use super::arranger::{Arranger, Freedom};
use super::blocks::Doubts;
use super::layout::{Area, Shortage};
use super::rulings::Gap;
use super::shape::Shape;
use super::slot::Surroundings;
use super::{questions, space};
use crate::game::model::{Cure, Error, IMAGE_LIMIT, Obstacle, Reference};
use crate::game::references::candidates;
use crate::game::stored::decisions::Moves;
use crate::game::stored::text::quoted;

/// The way on from a refusal.
#[derive(Default)]
struct Advice {
    cures: Vec<Cure>,
    lines: String,
}

impl Advice {
    /// Adds a rule for one asset.
    fn add_rule(&mut self, cure: Cure, around: &Surroundings, site: usize, condition: &str, key: &str) {
        let path = quoted(around.slot(site).node.short_name());
        self.cures.push(cure);
        self.lines += &format!(
            "\n# {condition}:\n{}",
            questions::commented(&format!("[[asset]]\npath = {path}\n{key}"))
        );
    }
}

/// For the streams that are too long, and may not move.
pub(super) fn without_moving(arranger: &mut Arranger, freedom: &Freedom, sites: &[usize]) -> Error {
    let around = arranger.around;
    let freedom = &Freedom { free: space::usable(around).unwrap_or_default(), ..freedom.clone() };
    let shortages = match arranger.search(freedom) {
        Ok(attempt) => attempt.err().unwrap_or_default(),
        Err(error) => return error,
    };
    let shape = Shape::of(around, freedom.moves);
    let refusal = |&site: &usize| {
        let items = arranger.items;
        let mut advice = in_place(arranger, &shape, site);
        let mut obstacle = None;
        match shortages.iter().find(|shortage| shortage.run.contains(&site)) {
            None => advice.cures.push(Cure::Relocate),
            Some(shortage) => {
                let before = advice.cures.len();
                obstacle = Some(diagnose(
                    arranger,
                    freedom,
                    &Shortage { block: site, ..shortage.clone() },
                    &mut advice,
                ));
                if advice.cures.len() > before {
                    advice.cures.push(Cure::Relocate);
                }
            }
        }
        let room = match shape.can_grow_in_place(site) {
            true => freedom.rooms[site],
            false => freedom.rooms[site].min(around.links.sites[site].stream_len),
        };
        let mut error = items[site].too_long(room, advice.cures);
        if let Error::TooLong { obstacle: told, lines, .. } = &mut error {
            *told = obstacle.map(Box::new);
            *lines = advice.lines;
        }
        Error::at(around.name(site))(error)
    };
    Error::unless_any(sites.iter().map(refusal)).expect_err("there is one")
}

/// For the runs that found no room, though their streams may move.
pub(super) fn after_moving(arranger: &mut Arranger, freedom: &Freedom, shortages: &[Shortage]) -> Error {
    let around = arranger.around;
    let shape = Shape::of(around, freedom.moves);
    let refusal = |shortage: &Shortage| {
        let site = shortage.block;
        let mut advice = in_place(arranger, &shape, site);
        let obstacle = diagnose(arranger, freedom, shortage, &mut advice);
        let size = arranger.items[site].bytes().len();
        let can_move = obstacle != Obstacle::NoPointer;
        let Advice { mut cures, lines } = advice;
        cures.dedup();
        Error::at(around.name(site))(Error::NoRoom {
            missing: shortage.missing,
            size,
            can_move,
            cures,
            obstacle,
            lines,
        })
    };
    Error::unless_any(shortages.iter().map(refusal)).expect_err("there is one")
}

/// What would let a stream grow where it is.
fn in_place(arranger: &Arranger, shape: &Shape, site: usize) -> Advice {
    let item = &arranger.items[site];
    let slot = &item.slot;
    let needs = item.bytes().len();
    let more = needs.saturating_sub(slot.site.stream_len);
    let mut advice = Advice::default();
    if slot.settings.keep_length || !shape.can_grow_in_place(site) || shape.traits[site].is_exact {
        return advice;
    }
    if !slot.settings.use_padding && needs <= slot.with_padding() {
        advice.cures.push(Cure::UsePadding);
    } else if more <= slot.rest_of_bank()
        && slot.unused_behind(more) == more
        && shape.traits[site].gap.is == Gap::Unknown
    {
        let condition = format!("Only if the game does not use the {more} bytes behind this stream");
        advice.add_rule(Cure::Room, arranger.around, site, &condition, &format!("room = {needs}"));
    }
    advice
}

/// Whether the stream of `site` would find room with this freedom.
fn works(arranger: &mut Arranger, freedom: &Freedom, site: usize) -> bool {
    let lacks_room = |shortages: Vec<Shortage>| shortages.iter().any(|shortage| shortage.run.contains(&site));
    arranger.search(freedom).is_ok_and(|attempt| !attempt.is_err_and(lacks_room))
}

fn diagnose(
    arranger: &mut Arranger,
    freedom: &Freedom,
    shortage: &Shortage,
    advice: &mut Advice,
) -> Obstacle {
    let around = arranger.around;
    let site = shortage.block;
    let shape = Shape::of(around, freedom.moves);
    let area = arranger.area(&shape, freedom, Doubts::Unlimiting, true);
    let group =
        area.groups().into_iter().find(|group| group.contains(&site)).expect("each block has a group");
    let size = area.size_alone(&group);
    let with = |moves| Freedom { moves: Some(moves), ..freedom.clone() };
    let with_any_space = |freedom: &Freedom| Freedom { expand: Some(IMAGE_LIMIT), ..freedom.clone() };

    if let Some(lost) = shortage.out_of_reach {
        return too_narrow(around, &shape, lost).unwrap_or(Obstacle::NoSpace { size });
    }
    if shape.is_archive() && around.growth.limit(true).is_some() {
        let last = shortage.run.end - 1;
        if area.blocks.get(last + 1).is_some_and(|next| !next.can_move) {
            offer_pointers(around, last + 1, advice);
            return Obstacle::FixedNeighbour { name: around.name(last + 1) };
        }
        if works(arranger, &with(Moves::InOrder), site) {
            let because = shape.traits[last].gap.because;
            let condition = format!(
                "Other data lies behind these streams. {because}\n# Only if the game has no other address of the bytes between and behind these streams"
            );
            advice.add_rule(Cure::Moves, around, site, &condition, "moves = \"in-order\"");
            return Obstacle::UnknownBytes { offset: around.outer(around.links.sites[last].end()) };
        }
    }
    if let Some(fixed) = group.clone().find(|&member| !area.blocks[member].can_move) {
        offer_pointers(
            around,
            if around.links.references[site].iter().any(|field| field.holds.is_pointer()) {
                fixed
            } else {
                site
            },
            advice,
        );
        return Obstacle::NoPointer;
    }
    let is_ordered = shape.traits[site].why_in_order.is_some() || !area.blocks[site].can_leave;
    let alone = with(Moves::Alone);
    let helps_with_space = |arranger: &mut Arranger| {
        is_ordered
            && !works(arranger, &with_any_space(freedom), site)
            && works(arranger, &with_any_space(&alone), site)
    };
    if works(arranger, &alone, site) || helps_with_space(arranger) {
        let because = shape.traits[site].why_in_order.unwrap_or(shape.file.because);
        let condition = format!(
            "{because}\n# Only if the game finds this stream by its pointers alone, and takes more bytes at the end of its file"
        );
        advice.add_rule(Cure::Moves, around, site, &condition, "moves = \"alone\"");
        if is_ordered {
            return Obstacle::InOrder;
        }
    }
    if let Some(bank) = area.bank.filter(|&bank| size > bank) {
        return Obstacle::LargerThanBank { size, bank };
    }
    offer_space(arranger, freedom, &area, site, advice);
    match works(arranger, &with_any_space(freedom), site) {
        true => Obstacle::NoSpace { size },
        false => too_narrow(around, &shape, site).unwrap_or(Obstacle::NoSpace { size }),
    }
}

/// Names each way to more space that the user has not tried.
fn offer_space(arranger: &mut Arranger, freedom: &Freedom, area: &Area, site: usize, advice: &mut Advice) {
    let around = arranger.around;
    let tree = around.job.walk.tree;
    if !arranger.items[site].slot.settings.use_padding {
        let rooms =
            arranger.items.iter().zip(&freedom.rooms).map(|(item, room)| item.slot.with_padding().max(*room));
        let padded = Freedom { rooms: rooms.collect(), ..freedom.clone() };
        if works(arranger, &padded, site) {
            advice.cures.push(Cure::UsePadding);
        }
    }
    let is_in_image = tree.image() == Some(tree.host(around.links.node));
    if is_in_image && around.job.request.settings.free.is_empty() && area.blocks[site].can_leave {
        advice.cures.push(Cure::Free);
    }
    let largest = space::largest(around);
    if freedom.expand.is_none()
        && largest.is_some()
        && works(arranger, &Freedom { expand: largest, ..freedom.clone() }, site)
    {
        advice.cures.push(Cure::Expand);
    }
}

/// The pointer of a stream that reaches least far, if it has one that could be in the way.
fn too_narrow(around: &Surroundings, shape: &Shape, site: usize) -> Option<Obstacle> {
    let pointers =
        around.links.references[site].iter().filter(|field| field.holds.is_pointer() && !field.is_doubt);
    let narrowest = pointers.min_by_key(|field| shape.reach_of(site, field).len())?;
    (narrowest.width() < 4).then(|| narrow(around, narrowest))
}

pub(super) fn narrow(around: &Surroundings, field: &Reference) -> Obstacle {
    let tree = around.job.walk.tree;
    let place = tree.outer(field.place);
    Obstacle::TooNarrow { file: tree.name(place.node), offset: place.at, bits: 8 * field.width() }
}

/// Adds the lines that would confirm the likeliest pointers of a stream.
fn offer_pointers(around: &Surroundings, site: usize, advice: &mut Advice) {
    let claims = &around.job.request.claims;
    let tree = around.job.walk.tree;
    let asset = quoted(around.slot(site).node.short_name());
    advice.cures.push(Cure::Confirm);
    let found = candidates(around.links, around.bytes, site, |field| claims.rejects(field));
    for field in &found {
        let around_it = questions::bytes_around(around.bytes, field);
        let encoding = field.encoding.map(|encoding| encoding.name()).unwrap_or_default();
        let base = if field.base < 0 { field.base.to_string() } else { format!("{:#x}", field.base) };
        let keys = format!(
            "[[confirm]]\nasset = {asset}\nat = {:#x}\nas = \"{encoding}\"\nbase = {base}",
            tree.outer(field.place).at
        );
        advice.lines += &format!(
            "\n# Only if this is its address: {}\n{}",
            questions::in_brackets(&around_it),
            questions::commented(&keys)
        );
    }
    if found.is_empty() {
        let encoding = around.links.machine.addresses[0].0.name();
        let keys = format!("[[confirm]]\nasset = {asset}\nat = OFFSET\nas = \"{encoding}\"");
        advice.lines += &format!(
            "\n# No number looks like its address. If you find one, give its offset:\n{}",
            questions::commented(&keys)
        );
    }
}
