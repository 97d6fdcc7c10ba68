//! Judges each GPU of a cluster, and prints the table.

use super::Device;
use serde_json::{Value, json};

/// The rates that are compared: a column's heading, its sample and its metric.
const RATES: [(&str, &str, &str); 4] = [
    ("H2D GB/s", "bandwidthTest", "H2D-Pinned"),
    ("D2H GB/s", "bandwidthTest", "D2H-Pinned"),
    ("D2D GB/s", "bandwidthTest", "D2D"),
    ("nbody GFlop/s", "nbody", "performance"),
];

/// A rate is slow below this share of the median of the GPUs of its model.
const SLOW: f64 = 0.8;

/// One GPU, or a rank that has found none.
pub struct Row {
    pub rank: usize,
    pub host: String,
    pub device: Option<Device>,
    /// Each sample's entry, as in `run-all --json`.
    pub runs: Vec<Value>,
    /// What is slow.
    pub slow: Vec<String>,
}

impl Row {
    pub fn new(rank: usize, host: &str, device: Option<Device>) -> Self {
        Self { rank, host: host.into(), device, runs: Vec::new(), slow: Vec::new() }
    }

    fn counts(&self) -> [usize; 3] {
        ["PASS", "WAIVED", "FAIL"]
            .map(|word| self.runs.iter().filter(|run| run["result"] == word).count())
    }

    pub fn has_failed(&self) -> bool {
        let [passed, _, failed] = self.counts();
        failed > 0 || passed == 0
    }

    fn verdict(&self) -> &'static str {
        match (self.has_failed(), self.slow.is_empty()) {
            (true, _) => "FAIL",
            (false, false) => "SLOW",
            (false, true) => "PASS",
        }
    }

    fn rate(&self, sample: &str, metric: &str) -> Option<f64> {
        let run = self.runs.iter().find(|run| run["name"] == sample && run["result"] == "PASS")?;
        run["report"]["metrics"].as_array()?.iter().find(|it| it["name"] == metric)?["value"]
            .as_f64()
    }

    fn model(&self) -> Option<&str> {
        self.device.as_ref().filter(|it| !it.is_emulator).map(|it| &*it.name)
    }
}

pub fn mark_slow(rows: &mut [Row]) {
    for (heading, sample, metric) in RATES {
        for at in 0..rows.len() {
            let (Some(model), Some(rate)) = (rows[at].model(), rows[at].rate(sample, metric))
            else {
                continue;
            };
            let alike = rows.iter().filter(|row| row.model() == Some(model));
            let mut rates = Vec::from_iter(alike.filter_map(|row| row.rate(sample, metric)));
            rates.sort_by(f64::total_cmp);
            // Of two it is the faster.
            let median = rates[rates.len() / 2];
            if rate < SLOW * median {
                rows[at]
                    .slow
                    .push(format!("{heading} is {rate:.1}, and the median is {median:.1}"));
            }
        }
    }
}

fn totals(rows: &[Row]) -> [usize; 3] {
    ["PASS", "SLOW", "FAIL"].map(|word| rows.iter().filter(|row| row.verdict() == word).count())
}

pub fn json(rows: &[Row]) -> Value {
    let describe = |row: &Row| {
        let device = row.device.as_ref().map(|it| {
            let kind = if it.is_emulator { "emulator" } else { "gpu" };
            json!({ "index": it.index, "name": it.name, "uuid": it.uuid, "kind": kind })
        });
        let [passed, waived, failed] = row.counts();
        json!({
            "rank": row.rank, "host": row.host, "device": device, "result": row.verdict(), "slow": row.slow,
            "passed": passed, "waived": waived, "failed": failed, "samples": row.runs,
        })
    };
    let [passed, slow, failed] = totals(rows);
    json!({ "passed": passed, "slow": slow, "failed": failed, "devices": Vec::from_iter(rows.iter().map(describe)) })
}

pub fn text(rows: &[Row]) -> String {
    let headings = ["Host", "Rank", "GPU", "Name", "Passed", "Waived", "Failed"].into_iter();
    let mut cells = vec![Vec::from_iter(
        headings.chain(RATES.map(|it| it.0)).chain(["Result"]).map(String::from),
    )];
    let mut notes = String::new();
    for row in rows {
        let (index, name) = row
            .device
            .as_ref()
            .map_or(("-".into(), "none".into()), |it| (it.index.to_string(), it.name.clone()));
        let place = match row.device {
            Some(_) => format!("{}, GPU {index} of rank {}", row.host, row.rank),
            None => format!("{}, rank {}", row.host, row.rank),
        };
        let rates = RATES.map(|(_, sample, metric)| {
            row.rate(sample, metric).map_or("-".into(), |it| format!("{it:.1}"))
        });
        let line = [row.host.clone(), row.rank.to_string(), index, name].into_iter();
        cells.push(
            line.chain(row.counts().map(|it| it.to_string()))
                .chain(rates)
                .chain([row.verdict().into()])
                .collect(),
        );

        for run in row.runs.iter().filter(|run| run["result"] == "FAIL") {
            let [name, message] =
                ["name", "message"].map(|key| run[key].as_str().unwrap_or_default());
            notes += &format!("{place}: {name} failed: {}\n", message.replace('\n', "\n    "));
        }
        // What its model can do elsewhere, a GPU should do too.
        let passes_elsewhere = |name: &Value| {
            let mut alike = rows
                .iter()
                .filter(|other| other.model() == row.model())
                .flat_map(|other| &other.runs);
            alike.any(|run| run["name"] == *name && run["result"] == "PASS")
        };
        for run in row
            .runs
            .iter()
            .filter(|run| run["result"] == "WAIVED" && passes_elsewhere(&run["name"]))
        {
            let [name, message] =
                ["name", "message"].map(|key| run[key].as_str().unwrap_or_default());
            notes += &format!(
                "{place}: {name} is waived here, but passes elsewhere: {}\n",
                message.lines().next().unwrap_or_default()
            );
        }
        if let [0, _, 0] = row.counts() {
            notes += &format!("{place}: every sample was waived\n");
        }
        row.slow.iter().for_each(|what| notes += &format!("{place}: {what}\n"));
    }
    let width =
        |column: usize| cells.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..cells[0].len()).map(width));
    let align = |line: &Vec<String>| {
        let padded = line.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}  "));
        format!("{}\n", String::from_iter(padded).trim_end())
    };
    let [passed, slow, failed] = totals(rows);
    format!(
        "{}\n{notes}{passed} passed, {slow} slow, {failed} failed",
        String::from_iter(cells.iter().map(align))
    )
}
