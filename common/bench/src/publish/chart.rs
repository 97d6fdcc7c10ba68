//! Draws the README's chart.

use crate::{
    report::{Measured, Peer, Report},
    rows,
    shapes::spread::{Spread, Summary},
};
use anyhow::Result;
use std::fmt::Write;

/// Where the chart's bars and strips start, and how long they may be.
const LEFT: f64 = 290.0;
const WIDEST_BAR: f64 = 420.0;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// A bar for each row that has a target, and a program for its peer. Any strips go below the bars.
pub fn chart(
    report: &Report,
    pairs: &[(&Measured, &Peer)],
    summaries: &[Summary],
) -> Result<String> {
    let pairs: Vec<_> = pairs
        .iter()
        .filter(|(row, peer)| row.target.is_some() && peer.name != rows::PEAK)
        .collect();
    let scale = WIDEST_BAR / pairs.iter().map(|(_, peer)| peer.ratio).fold(1.0, f64::max);
    let (bottom, par) = (64 + 22 * pairs.len(), LEFT + scale);
    let (strips, height) = strips(summaries, bottom + 26)?;

    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 780 {0}' width='780' height='{0}' \
         font-family='sans-serif' font-size='13' fill='#1f2328'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='16' y='26' font-size='16' font-weight='bold'>Speed of the Rust kernels, relative to NVIDIA's libraries</text>\n\
         <text x='16' y='46' fill='#59636e'>{1}</text>\n",
        height,
        escaped(&report.machine())
    );
    for (top, (row, peer)) in (64..).step_by(22).zip(&pairs) {
        let (name, width, baseline) =
            (escaped(&format!("{} ({})", row.name, peer.name)), peer.ratio * scale, top + 13);
        writeln!(svg, "<text x='{}' y='{baseline}' text-anchor='end'>{name}</text>", LEFT - 8.0)?;
        writeln!(
            svg,
            "<rect x='{LEFT}' y='{top}' width='{width:.1}' height='17' fill='#ce5c2a'/>"
        )?;
        writeln!(
            svg,
            "<text x='{:.1}' y='{baseline}'>{:.2}</text>",
            (LEFT + width).max(par) + 6.0,
            peer.ratio
        )?;
    }
    writeln!(svg, "<path d='M{par:.1} 58V{bottom}' stroke='#1f2328' stroke-dasharray='4 3'/>")?;
    writeln!(
        svg,
        "<text x='{par:.1}' y='{}' text-anchor='middle' fill='#59636e'>the same speed</text>",
        bottom + 16
    )?;
    Ok(svg + &strips + "</svg>\n")
}

/// A strip of dots for each work, from `top` down, and where they end.
///
/// The scale is logarithmic, so that half the speed and twice the speed look equally far from the same.
fn strips(summaries: &[Summary], top: usize) -> Result<(String, usize)> {
    if summaries.is_empty() {
        return Ok((String::new(), top));
    }
    let powers = summaries.iter().flat_map(|it| &it.ratios).map(|(ratio, _)| ratio.log2());
    let (low, high) = powers.fold((-1, 1), |(low, high): (i32, i32), power| {
        (low.min(power.floor() as i32), high.max(power.ceil() as i32))
    });
    let x =
        |ratio: f64| LEFT + WIDEST_BAR * (ratio.log2() - f64::from(low)) / f64::from(high - low);
    let (first, bottom) = (top + 56, top + 56 + 26 * summaries.len());

    let mut svg = format!(
        "<text x='16' y='{}' font-size='16' font-weight='bold'>The library, over random shapes</text>\n\
         <text x='16' y='{}' fill='#59636e'>A dot for each shape, and a mark and a number for their geometric mean</text>\n",
        top + 22,
        top + 42
    );
    for ratio in (low..=high).map(|power| 2f64.powi(power)) {
        let stroke = if ratio == 1.0 { "'#1f2328' stroke-dasharray='4 3'" } else { "'#d1d9e0'" };
        let (x, baseline) = (x(ratio), bottom + 16);
        let label = if ratio < 1.0 { format!("1/{}", 1.0 / ratio) } else { ratio.to_string() };
        writeln!(svg, "<path d='M{x:.1} {first}V{bottom}' stroke={stroke}/>")?;
        writeln!(
            svg,
            "<text x='{x:.1}' y='{baseline}' text-anchor='middle' fill='#59636e'>{label}</text>"
        )?;
    }
    for (middle, summary) in (first + 13..).step_by(26).zip(summaries) {
        let Spread { work, peer, .. } = summary.spread;
        let (name, mean, baseline) =
            (escaped(&format!("{work} ({peer})")), summary.mean, middle + 4);
        writeln!(svg, "<text x='{}' y='{baseline}' text-anchor='end'>{name}</text>", LEFT - 8.0)?;
        // Neighbours stand at different heights, so that they do not hide each other.
        for (i, &(ratio, _)) in summary.ratios.iter().enumerate() {
            let (x, y) = (x(ratio), middle - 6 + 3 * ((2 * i + 2) % 5));
            writeln!(svg, "<circle cx='{x:.1}' cy='{y}' r='3' fill='#ce5c2a' opacity='0.6'/>")?;
        }
        writeln!(
            svg,
            "<path d='M{:.1} {}v20' stroke='#1f2328' stroke-width='2'/>",
            x(mean),
            middle - 10
        )?;
        writeln!(svg, "<text x='{}' y='{baseline}'>{mean:.2}</text>", LEFT + WIDEST_BAR + 12.0)?;
    }
    Ok((svg, bottom + 26))
}
