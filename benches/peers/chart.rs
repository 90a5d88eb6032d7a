//! Draws size against speed.

pub struct Point {
    pub name: &'static str,
    pub bytes: usize,
    /// In MB/s.
    pub speed: f64,
    pub ours: bool,
}

pub fn svg(points: &[Point]) -> String {
    // Speeds from 0.01 to 100 MB/s and sizes from 6.7 to 7.3 MB fill the plot.
    let x = |speed: f64| 70.0 + 130.0 * (speed.log10() + 2.0);
    let y = |megabytes: f64| 340.0 - 500.0 * (megabytes - 6.7);
    let text = |x: f64, y: f64, anchor: &str, text: &str| {
        format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{text}</text>"#)
    };
    let line = |x: f64, y: f64, to: &str| format!(r##"<path d="M{x:.0} {y:.0}{to}" stroke="#ddd"/>"##);

    let mut parts = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 390" font-family="sans-serif" font-size="13">"#.into(),
        r#"<rect width="640" height="390" fill="white"/>"#.into(),
        text(330.0, 20.0, "middle", "Packing steel-sky: lower and further right is better"),
        text(330.0, 380.0, "middle", "MB/s on one thread"),
    ];
    for speed in [0.01, 0.1, 1.0, 10.0, 100.0] {
        parts.extend([line(x(speed), y(7.3), "v300"), text(x(speed), 358.0, "middle", &speed.to_string())]);
    }
    for megabytes in (67..=73).map(|tenths| f64::from(tenths) / 10.0) {
        parts.extend([
            line(x(0.01), y(megabytes), "h520"),
            text(62.0, y(megabytes) + 4.0, "end", &format!("{megabytes:.1} MB")),
        ]);
    }
    for point in points {
        let (x, y) = (x(point.speed), y(point.bytes as f64 / 1e6));
        let colour = if point.ours { "#0b62c4" } else { "#777" };
        parts.push(format!(r#"<circle cx="{x:.0}" cy="{y:.0}" r="5" fill="{colour}"/>"#));
        parts.push(text(x - 9.0, y + 4.0, "end", point.name));
    }
    parts.join("\n") + "\n</svg>\n"
}
