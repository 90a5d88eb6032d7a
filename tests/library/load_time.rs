//! `favor_speed` and the estimate of load time.

use crate::common::payloads::{noise, structured};
use crate::common::project;
use rnc::{Format, Level, Method, PackOptions, UnpackOptions};

fn cycles(stream: &[u8]) -> f64 {
    rnc::load_time(stream, &UnpackOptions::new()).unwrap().unwrap().as_secs_f64() * 7e6
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(project("corpus").join(name)).unwrap()
}

#[test]
fn the_estimate_is_within_5_percent_of_a_count() {
    // Counted with `benches/load_time.py`, on ProPack's compact routines.
    let counts = [
        ("map.bin.propack1", 1_496_552),
        ("map.bin.propack2", 840_650),
        ("sound.raw.propack1", 1_433_932),
        ("sound.raw.propack2", 555_542),
        ("text.txt.normal", 770_500),
        ("tiles.bin.propack2", 491_028),
    ];
    for (name, count) in counts {
        let estimate = cycles(&sample(&format!("packed/{name}.rnc")));
        assert!((estimate / f64::from(count) - 1.0).abs() < 0.05, "{name}: {estimate}");
    }
    assert_eq!(rnc::load_time(&sample("packed/map.bin.old.rnc"), &UnpackOptions::new()), Ok(None));
}

#[test]
fn favoring_speed_is_quicker_than_propack_and_no_larger() {
    for (method, most) in [(Method::One, 0.95), (Method::Two, 1.0)] {
        for name in ["map.bin", "sound.raw", "text.txt", "tiles.bin"] {
            let (payload, options) = (sample(&format!("plain/{name}")), PackOptions::new().method(method));
            let [theirs, ours] = [options.clone().level(Level::ProPack), options.favor_speed(true)]
                .map(|options| rnc::pack(&payload, &options).unwrap());
            assert!(rnc::unpack(&ours).unwrap() == payload);
            assert!(
                ours.len() <= theirs.len() && cycles(&ours) < most * cycles(&theirs),
                "{name} {method:?}"
            );
        }
    }
}

#[test]
fn favoring_speed_suits_any_payload_level_and_format() {
    for payload in [vec![7; 9], vec![0; 70_000], noise(1, 3000, 256), structured(3, 9000, 7)] {
        for level in [Level::Fast, Level::Normal, Level::Max] {
            for format in [Format::Standard, Format::INDEXED] {
                let options = PackOptions::new().format(format).favor_speed(true);
                let [theirs, ours] = [Level::ProPack, level]
                    .map(|it| rnc::pack(&payload, &options.clone().level(it)).unwrap());
                assert!(rnc::unpack(&ours).unwrap() == payload && ours.len() <= theirs.len());
            }
        }
    }
}

#[cfg(feature = "game")]
#[test]
fn more_room_loads_quicker_and_still_shrinks() {
    let payload = sample("plain/text.txt");
    let times = [1700, 2500, 1 << 20].map(|room| {
        let mut fit = rnc::game::Fit::default();
        (fit.room, fit.target) = (Some(room), Some(rnc::Target::Bullfrog));
        cycles(&fit.pack(&payload, &PackOptions::new().favor_speed(true)).unwrap().stream)
    });
    assert!(times.is_sorted_by(|slower, quicker| slower > quicker), "{times:?}");
}
