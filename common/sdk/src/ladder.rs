//! What the samples with a ladder of kernels share: choosing steps, and the table of their rates.

use crate::{Gpu, Result, Sample, tally::Tally};
use clap::{
    ValueEnum,
    builder::{
        PossibleValue, PossibleValuesParser, TypedValueParser, ValueParser, ValueParserFactory,
    },
};
use driver::Counts;
use std::time::Duration;

/// The value of a `--kernel` flag: one of the variants of `S`, or `all` of them.
#[derive(Clone, Debug)]
pub struct Steps<S>(Vec<S>);

impl<S: ValueEnum> Steps<S> {
    /// Each step, with its name.
    pub fn iter(&self) -> impl Iterator<Item = (S, String)> {
        let named = |step: &S| Some((step.clone(), step.to_possible_value()?.get_name().into()));
        self.0.iter().filter_map(named)
    }
}

impl<S: ValueEnum + Send + Sync + 'static> ValueParserFactory for Steps<S> {
    type Parser = ValueParser;

    fn value_parser() -> ValueParser {
        let all = PossibleValue::new("all").help("Each in turn, with a table");
        let names = S::value_variants().iter().filter_map(S::to_possible_value).chain([all]);
        let choose = |name: String| {
            Self(S::from_str(&name, false).map_or(S::value_variants().into(), |one| vec![one]))
        };
        PossibleValuesParser::new(names).map(choose).into()
    }
}

/// How fast one step was.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rate {
    /// How many steps were added before it.
    pub index: usize,
    /// The step's name.
    pub name: String,
    /// In the unit of its [`Rates`].
    pub rate: f64,
    /// The time of one run.
    pub seconds: f64,
    counts: Option<Counts>,
}

/// The rates of several steps that do the same work.
#[derive(Debug)]
pub struct Rates {
    unit: &'static str,
    work: f64,
    peak: Option<f64>,
    prefix: String,
    steps: Vec<Rate>,
    tally: Tally,
}

impl Rates {
    /// For a `unit` of billions a second, such as GFlop/s. `work` is what one run does, and `peak`
    /// what the device could do in a second, both in ones.
    pub fn new(unit: &'static str, work: f64, peak: Option<f64>) -> Self {
        Self { unit, work, peak, prefix: String::new(), steps: Vec::new(), tally: Tally::start() }
    }

    /// For work that must move this many bytes through the device's memory.
    pub fn of_memory(gpu: &Gpu, bytes: u128) -> Result<Self> {
        Ok(Self::new("GB/s", bytes as f64, gpu.info().peak_bandwidth()?))
    }

    /// Puts `prefix` before its names in the JSON report, for a sample with several tables.
    #[must_use]
    pub fn with_prefix(self, prefix: String) -> Self {
        Self { prefix, ..self }
    }

    /// Records the time of the step that has just been timed. On the emulator, whose times say nothing
    /// of a GPU, the table also gets its counts.
    pub fn add(&mut self, name: &str, time: Duration) {
        let seconds = time.as_secs_f64();
        let (index, rate) = (self.steps.len(), self.work / seconds / 1e9);
        self.steps.push(Rate {
            index,
            name: name.into(),
            rate,
            seconds,
            counts: self.tally.take(),
        });
    }

    /// Prints a table if there are several steps, names the fastest, and returns it. The JSON report
    /// gets the same, with the fastest as `kernel`, `performance` and `time`.
    pub fn report(self, sample: &mut Sample) -> Result<Rate> {
        let Self { unit, peak, prefix, steps, .. } = self;
        if steps.len() > 1 {
            let more = if steps.iter().any(|it| it.counts.is_some()) { COUNTS } else { "" };
            println!("\n{:<16}{unit:>12}{:>12}{:>10}{more}", "Kernel", "msec", "of peak");
            for Rate { name, rate, seconds, counts, .. } in &steps {
                let more = counts.as_ref().map(columns).unwrap_or_default();
                let share = peak.map_or("unknown".into(), |it| format!("{:.0}%", rate * 1e11 / it));
                println!("{name:<16}{rate:>12.2}{:>12.3}{share:>10}{more}", seconds * 1e3);
                sample.metric(&format!("{prefix}{name}"), *rate, unit);
            }
            println!();
        }
        let fastest = steps.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let fastest = fastest.ok_or_else(|| crate::Error::new("no kernel has run"))?;
        println!("Kernel: {}", fastest.name);
        sample.detail(&format!("{prefix}kernel"), fastest.name.as_str());
        sample.metric(&format!("{prefix}performance"), fastest.rate, unit);
        sample.metric(&format!("{prefix}time"), fastest.seconds * 1e3, "ms");
        Ok(fastest)
    }
}

const COUNTS: &str = "  Instructions  Lanes     Sectors  Wavefronts";

fn columns(counts: &Counts) -> String {
    let sectors = counts.global_loads.actual + counts.global_stores.actual;
    let (instructions, lanes) = (counts.instructions, counts.active_lanes());
    format!("{instructions:>14}{lanes:>7.1}{sectors:>12}{:>12}", counts.shared.actual)
}
