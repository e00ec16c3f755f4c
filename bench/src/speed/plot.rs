//! Draws the headline figures as an SVG: one panel of bars for each, on a linear scale from zero.

use super::report::Measure;
use super::{Name, figure};

const MARGIN: usize = 20;
const COLUMNS: usize = 2;
const PANEL_WIDTH: usize = 410;
const LABEL_WIDTH: usize = 80;
const BAR_WIDTH: f64 = 240.0;
const LINE: usize = 22;

pub fn draw(engines: &[Name], measures: &[Measure], caption: &str) -> String {
    let measures: Vec<_> = measures.iter().filter(|measure| measure.plotted).collect();
    let panel_height = LINE * (engines.len() + 2);
    let width = COLUMNS * PANEL_WIDTH + MARGIN;
    let height = measures.len().div_ceil(COLUMNS) * panel_height + 2 * MARGIN + 10;
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">"##
        ),
        format!("<title>{caption}</title>"),
        r##"<rect width="100%" height="100%" rx="6" fill="#fff"/>"##.to_owned(),
    ];
    for (index, Measure { name, unit, values, .. }) in measures.into_iter().enumerate() {
        let x = MARGIN + index % COLUMNS * PANEL_WIDTH;
        let top = MARGIN + 12 + index / COLUMNS * panel_height;
        lines.push(format!(r#"<text x="{x}" y="{top}" font-weight="bold">{name}</text>"#));
        let longest = values.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
        for (row, (engine, value)) in engines.iter().zip(values).enumerate() {
            let (left, y) = (x + LABEL_WIDTH, top + LINE * (row + 1));
            let length = value.map_or(0.0, |value| (value / longest * BAR_WIDTH).max(1.0));
            let colour = if engine.is_sgc() { "#0969da" } else { "#afb8c1" };
            let text = value.map_or("none".to_owned(), |value| format!("{} {unit}", figure(value)));
            let (bar_top, end) = (y - 12, left as f64 + length + 6.0);
            lines.extend([
                format!(r#"<text x="{x}" y="{y}">{}</text>"#, engine.label()),
                format!(
                    r#"<rect x="{left}" y="{bar_top}" width="{length:.1}" height="15" fill="{colour}"/>"#
                ),
                format!(r#"<text x="{end:.1}" y="{y}">{text}</text>"#),
            ]);
        }
    }
    let bottom = height - MARGIN;
    lines.push(format!(r##"<text x="{MARGIN}" y="{bottom}" fill="#59636e">{caption}</text>"##));
    lines.join("\n") + "\n</svg>\n"
}
