//! Runs every instruction that the emulator has, on a GPU or on the emulator, and compares the results
//! with those that a GPU gave.
//!
//! `expected.txt` has a hash of each form's results. After changing a form, record it again on a GPU.

mod forms;
mod operands;

use cust::{
    launch,
    prelude::{DeviceBuffer, Module},
};
use forms::{BLOCK, Form, hopper};
use operands::CASES;
use sdk::{Error, Gpu, Sample};
use std::{collections::HashMap, fmt::Write, fs, path::PathBuf, process::ExitCode};

const EXPECTED: &str = include_str!("../expected.txt");
const NVCC_PTX: &str = include_str!("../nvcc.ptx");

/// Compares each PTX instruction's results with those recorded from a GPU.
#[derive(clap::Parser)]
struct Args {
    /// Write the hashes to this file, in place of comparing them
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write every result to this file
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Show the operands on which the results differ from this dump of another device's
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Write the forms' PTX to this file, and stop
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
    /// With --ptx, that of Hopper's forms
    #[arg(long, requires = "ptx")]
    hopper: bool,
}

/// One form's operands and results.
struct Trial<'a> {
    form: &'a Form,
    cases: Vec<[u64; 4]>,
    results: Vec<[u64; 2]>,
}

fn main() -> ExitCode {
    sdk::run(conformance)
}

fn conformance(args: Args, sample: &mut Sample) -> sdk::Result {
    let (forms, from_nvcc, of_hopper) = (forms::all(), nvcc_forms(), hopper::all().0);
    let (ptx, hopper_ptx) = (forms::module(&forms, false), forms::module(&of_hopper, true));
    if let Some(path) = args.ptx {
        return Ok(fs::write(path, if args.hopper { hopper_ptx } else { ptx })?);
    }
    let gpu = sample.open_device()?;
    if gpu.info().capability < (8, 0) {
        return Err(Error::waived("the forms need compute capability 8.0"));
    }
    let (module, nvcc_module) = (gpu.load(&ptx)?, gpu.load(NVCC_PTX)?);
    let textures = forms::texture::make(&gpu)?;
    let (_others, other_handles) = forms::defined::make(&gpu)?;
    let handles = Vec::from_iter(textures.iter().map(|it| it.handle()).chain(other_handles));
    let handles = DeviceBuffer::from_slice(&handles)?;
    let mut trials = Vec::new();
    for (number, form) in forms.iter().enumerate() {
        trials.push(try_form(
            &gpu,
            (&module, 4 * BLOCK),
            &format!("form{number}"),
            form,
            &handles,
        )?);
    }
    for form in &from_nvcc {
        trials.push(try_form(&gpu, (&nvcc_module, 4 * BLOCK), &form.name, form, &handles)?);
    }
    if gpu.can_load(&hopper_ptx) {
        let (module, tensors) = (gpu.load(&hopper_ptx)?, hopper::Tensors::new()?);
        for (number, form) in of_hopper.iter().enumerate() {
            let kernel = format!("form{number}");
            trials.push(try_form(
                &gpu,
                (&module, hopper::SHARED_BYTES),
                &kernel,
                form,
                &tensors.table,
            )?);
        }
    } else if args.record.is_some() {
        return Err(Error::new(
            "--record needs a GPU of compute capability 9.0, which has every form",
        ));
    }
    let (approximate, exact): (Vec<_>, Vec<_>) =
        trials.iter().partition(|trial| trial.form.bound.is_some());
    println!(
        "{gpu}\n{} exact and {} approximate forms, {CASES} cases each",
        exact.len(),
        approximate.len()
    );

    let mut problems: Vec<String> =
        approximate.iter().filter_map(|trial| trial.out_of_bounds()).collect();
    problems.extend(exact.iter().filter_map(|trial| trial.against_definition()));
    if let Some(path) = args.dump {
        fs::write(path, exact.iter().flat_map(|trial| trial.bytes()).collect::<Vec<_>>())?;
    }
    if let Some(path) = args.against {
        let dump = fs::read(path)?;
        problems.extend(
            exact
                .iter()
                .zip(dump.chunks(16 * CASES))
                .filter_map(|(trial, other)| trial.differences(other)),
        );
    } else if let Some(path) = args.record {
        let heading = format!("# Recorded on an {} by `conformance --record`.\n", gpu.info().name);
        fs::write(
            path,
            exact.iter().fold(heading, |text, trial| {
                format!("{text}{} {}\n", trial.hash(), trial.form.name)
            }),
        )?;
    } else {
        let expected: HashMap<_, _> = EXPECTED
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(hash, name)| (name, hash))
            .collect();
        let wrong = exact.iter().filter(|it| expected.get(&*it.form.name) != Some(&&*it.hash()));
        problems.extend(wrong.map(|trial| format!("{}: not what the GPU gave", trial.form.name)));
    }
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::new(format!("{} forms differ:\n{}", problems.len(), problems.join("\n"))))
    }
}

/// The kernels of `nvcc.cu`.
fn nvcc_forms() -> Vec<Form> {
    let names = NVCC_PTX
        .lines()
        .filter_map(|line| line.strip_prefix(".visible .entry ")?.strip_suffix('('));
    let form = |name: &str| Form {
        name: name.into(),
        results: ["b64", "b64"].map(String::from),
        inputs: vec!["b64".into(); 4],
        text: String::new(),
        bound: None,
        definition: None,
    };
    names.map(form).collect()
}

fn try_form<'a>(
    gpu: &Gpu,
    (module, shared_bytes): (&Module, u32),
    kernel: &str,
    form: &'a Form,
    textures: &DeviceBuffer<u64>,
) -> sdk::Result<Trial<'a>> {
    let cases = operands::generate(&form.inputs);
    let run = || -> sdk::Result<Vec<[u64; 2]>> {
        let (kernel, stream) = (module.get_function(kernel)?, gpu.stream());
        let (inputs, outputs) = (DeviceBuffer::from_slice(&cases)?, DeviceBuffer::zeroed(CASES)?);
        let cells = DeviceBuffer::<[u64; 2]>::zeroed(CASES)?;
        // SAFETY: each thread has its inputs, outputs and cell, and the forms their shared memory. A kernel
        // that takes only two parameters does not read the others.
        unsafe {
            launch!(kernel<<<CASES as u32 / BLOCK, BLOCK, shared_bytes, stream>>>(
                inputs.as_device_ptr(), outputs.as_device_ptr(), cells.as_device_ptr(), textures.as_device_ptr()
            ))?;
        }
        stream.synchronize()?;
        Ok(outputs.as_host_vec()?)
    };
    let raw = run().map_err(|error| Error::new(format!("{}: {error}", form.name)))?;
    let tidy = |row: [u64; 2]| [0, 1].map(|i| operands::without_payload(&form.results[i], row[i]));
    Ok(Trial { form, cases, results: raw.into_iter().map(tidy).collect() })
}

impl Trial<'_> {
    fn bytes(&self) -> impl Iterator<Item = u8> {
        self.results.iter().flatten().flat_map(|word| word.to_le_bytes())
    }

    /// FNV-1a.
    fn hash(&self) -> String {
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        format!("{:016x}", self.bytes().fold(0xcbf2_9ce4_8422_2325, step))
    }

    fn out_of_bounds(&self) -> Option<String> {
        let (Form { name, results: [ty, _], .. }, bound) = (self.form, self.form.bound?);
        self.report(|case| {
            (!bound.admits(name, ty, self.cases[case], self.results[case][0]))
                .then(|| "out of bounds".into())
        })
    }

    fn against_definition(&self) -> Option<String> {
        let definition = self.form.definition?;
        self.report(|case| {
            let defined = definition(&self.cases, case);
            (defined != self.results[case]).then(|| format!("not {defined:x?}"))
        })
    }

    fn differences(&self, dump: &[u8]) -> Option<String> {
        let words: Vec<u64> =
            dump.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect();
        self.report(|case| {
            let other = words.get(2 * case..2 * case + 2).unwrap_or_default();
            (other != self.results[case]).then(|| format!("not {other:x?}"))
        })
    }

    /// The first few cases that `complaint` objects to.
    fn report(&self, complaint: impl Fn(usize) -> Option<String>) -> Option<String> {
        let wrong: Vec<_> = (0..CASES).filter_map(|case| Some((case, complaint(case)?))).collect();
        let mut text = format!("{}: {} cases", self.form.name, wrong.len());
        for (case, complaint) in wrong.iter().step_by(wrong.len().div_ceil(3).max(1)) {
            let operands = &self.cases[*case][..self.form.inputs.len()];
            let _ = write!(text, "\n  {operands:x?} gives {:x?}, {complaint}", self.results[*case]);
        }
        (!wrong.is_empty()).then_some(text)
    }
}
