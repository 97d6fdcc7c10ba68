//! Makes the table in `docs/performance.md`, and the README's chart, from a run's JSON.

mod chart;

use crate::{
    report::{FORMAT, Measured, Peer, Report},
    rows,
    shapes::{
        WORKS,
        spread::{Spread, Summary},
    },
};
use anyhow::{Context, Result, ensure};
use chart::chart;
use std::{fmt::Write, fs, path::Path};

const START: &str = "<!-- `cargo xtask bench --publish` writes from here. -->\n";
const END: &str = "<!-- To here. -->\n";

/// Writes nothing unless it can make every file.
pub fn publish(file: &Path, docs: &Path) -> Result<()> {
    let read = |path: &Path| {
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let published = read(&docs.join("performance.json")).ok();
    let json = merged(&read(file)?, published.as_deref());
    let files = json.and_then(|json| files(&json, &read(&docs.join("performance.md"))?));
    for (name, text) in files.with_context(|| format!("cannot publish {}", file.display()))? {
        fs::write(docs.join(name), text)?;
        println!("Wrote {}", docs.join(name).display());
    }
    Ok(())
}

/// A run of some rows or works replaces only those, if the `published` ones are from the same kind of machine.
fn merged(json: &str, published: Option<&str>) -> Result<String> {
    let mut report: Report = serde_json::from_str(json)?;
    ensure!(report.format == FORMAT, "its format is {}, not {FORMAT}", report.format);
    ensure!(report.rows.iter().all(|row| row.peer.is_some()), "it was measured without the peers");
    let mut known = std::mem::take(&mut report.rows);
    let mut spreads = std::mem::take(&mut report.spreads);
    let published = published.map(serde_json::from_str::<Report>).transpose()?;
    if let Some(published) = published.filter(|it| it.machine() == report.machine()) {
        known.extend(published.rows);
        spreads.extend(published.spreads);
    }
    for work in WORKS {
        let at = spreads.iter().position(|it| it.work == work.name);
        report.spreads.extend(at.map(|at| spreads.remove(at)));
    }
    // Each kernel's time is only for tuning.
    report.spreads.iter_mut().flat_map(|it| &mut it.shapes).for_each(|it| it.kernels.clear());
    for row in rows::all() {
        let at = known.iter().position(|it| it.command == row.command);
        let at =
            at.with_context(|| format!("`{}` has not been measured on that machine", row.command))?;
        report.rows.push(known.remove(at));
    }
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}

fn files(json: &str, page: &str) -> Result<[(&'static str, String); 3]> {
    let report: Report = serde_json::from_str(json)?;
    let pairs = report.rows.iter().map(|row| Some((row, row.peer.as_ref()?)));
    let pairs: Vec<_> =
        pairs.collect::<Option<_>>().context("it was measured without the peers")?;
    let summaries = report.spreads.iter().map(Spread::summary).collect::<Option<Vec<_>>>();
    let summaries = summaries.context("it was measured without the peers")?;
    let tables = table(&report, &pairs)? + &shapes_table(&summaries)?;
    let (before, rest) = page.split_once(START).context("performance.md has no opening mark")?;
    let (_, after) = rest.split_once(END).context("performance.md has no closing mark")?;
    Ok([
        ("performance.json", json.into()),
        ("performance.md", format!("{before}{START}{tables}{END}{after}")),
        ("performance.svg", chart(&report, &pairs, &summaries)?),
    ])
}

/// Four digits, with a larger prefix where that is shorter.
fn rate(value: f64, unit: &str) -> String {
    let (value, unit) = match unit.strip_prefix('G') {
        Some(rest) if value >= 1e4 => (value / 1e3, format!("T{rest}")),
        None if value >= 1e9 => (value / 1e9, format!("G{unit}")),
        _ => (value, unit.into()),
    };
    format!("{value:.*} {unit}", 3usize.saturating_sub(value.log10() as usize))
}

fn table(report: &Report, pairs: &[(&Measured, &Peer)]) -> Result<String> {
    let mut text = format!("\n{}.\n\n", report.machine());
    text += "| Command | Rate | Peer | Its rate | Ratio | Target | MiB, ours / its |\n|---|---|---|---|---|---|---|\n";
    for (row, peer) in pairs {
        let [ours, its] =
            [row.figure, peer.figure].map(|it| (rate(it.rate, &row.unit), it.memory_bytes >> 20));
        let missed = if row.misses_target() { ", **missed**" } else { "" };
        let target = row.target.map_or(String::new(), |target| format!("{target:.2}{missed}"));
        writeln!(
            text,
            "| `{}` | {} | {} | {} | {:.3} | {target} | {} / {} |",
            row.command, ours.0, peer.name, its.0, peer.ratio, ours.1, its.1
        )?;
    }
    Ok(text + "\n")
}

fn shapes_table(summaries: &[Summary]) -> Result<String> {
    if summaries.is_empty() {
        return Ok(String::new());
    }
    let mut text = String::from(
        "The library [over shapes](#over-shapes), with each target in parentheses:\n\n",
    );
    text += "| Work | Peer | Shapes, seed | Geometric mean | Worst | The worst shape | Most memory |\n|---|---|---|---|---|---|---|\n";
    for summary in summaries {
        let Spread { work, peer, seed, shapes, .. } = summary.spread;
        let [mean, worst, memory] = summary.against_targets(", **missed**");
        let (count, case) = (shapes.len(), &summary.ratios[0].1.case);
        writeln!(
            text,
            "| {work} | {peer} | {count}, {seed} | {mean} | {worst} | `{case}` | {memory} |"
        )?;
    }
    Ok(text + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn doc(name: &str) -> String {
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name))
            .unwrap()
    }

    #[test]
    fn the_docs_show_the_published_run_of_every_row() {
        for (name, text) in files(&doc("performance.json"), &doc("performance.md")).unwrap() {
            assert!(text == doc(name), "run `cargo xtask bench --publish docs/performance.json`");
        }
        let report: Report = serde_json::from_str(&doc("performance.json")).unwrap();
        let published =
            Vec::from_iter(report.rows.into_iter().map(|row| (row.command, row.target)));
        assert_eq!(
            published,
            Vec::from_iter(rows::all().into_iter().map(|row| (row.command, row.target)))
        );
    }

    #[test]
    fn a_partial_run_joins_only_its_own_machines_figures() {
        let published = doc("performance.json");
        let mut partial: Report = serde_json::from_str(&published).unwrap();
        partial.rows.truncate(1);
        partial.rows[0].figure.rate = 1.5;
        let merge =
            |report: &Report| merged(&serde_json::to_string(report).unwrap(), Some(&published));
        let whole: Report = serde_json::from_str(&merge(&partial).unwrap()).unwrap();
        assert_eq!((whole.rows.len(), whole.rows[0].figure.rate), (rows::all().len(), 1.5));
        partial.device = "another".into();
        assert!(merge(&partial).is_err());
    }

    #[test]
    fn a_missed_target_is_marked() {
        let mut report: Report = serde_json::from_str(&doc("performance.json")).unwrap();
        report.rows.truncate(1);
        report.spreads.clear();
        for (ratio, is_marked) in [(0.999, true), (1.0, false)] {
            report.rows[0].peer.as_mut().unwrap().ratio = ratio;
            let [_, (_, page), _] =
                files(&serde_json::to_string(&report).unwrap(), &format!("{START}{END}")).unwrap();
            assert_eq!(page.contains("**missed**"), is_marked);
        }
    }
}
