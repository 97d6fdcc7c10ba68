//! `docs`: writes the list of samples from their manifests.

use crate::workspace::{Sample, Workspace};
use anyhow::{Result, ensure};
use std::{fmt::Write, fs};

const PAGE: &str = "docs/samples.md";

/// A sample's `lesson` starts with the number of one of these, from 1.
const STAGES: &[&str] = &[
    "First steps",
    "Inside a kernel",
    "Atomics, warps and cooperative groups",
    "Streams, events and host threads",
    "Making it fast",
    "Machine learning",
    "First applications",
    "Textures and surfaces",
    "Kinds of memory, and processes",
    "CUDA graphs",
    "Dynamic parallelism",
    "Image processing and vision",
    "Simulation and geometry",
    "Numerics",
    "Applications of the FFT",
    "With OpenGL",
    "Several GPUs, and several machines",
    "With NVIDIA's libraries",
];

/// Each sample of the SDK, with one of the words below.
const SDK: &str = include_str!("sdk.txt");

const KINDS: &[(&str, &str)] = &[
    ("portable", "Could be, but are not yet"),
    (
        "twin",
        "Would repeat another sample, since all here use the driver's API and compile their PTX at run time",
    ),
    ("imaging", "Only call NPP or nvJPEG, and NVIDIA's release 13.4 has dropped them"),
    ("sparse", "Only call the sparse part of cuSOLVER, and NVIDIA's release 13.4 has dropped them"),
    ("nvvm", "Are about libNVVM, a compiler back end that these kernels do not go through"),
    ("link", "Link device code in a form that only NVIDIA's compilers write"),
    ("split", "Have a closed library split the work among GPUs, which the emulator cannot test"),
    ("windows", "Need Direct3D, and so Windows"),
    (
        "graphics",
        "Are mostly the set-up of Vulkan or of EGL streams; simpleGL shows the sharing of buffers",
    ),
    ("tegra", "Need the hardware or the libraries of a Jetson or a DRIVE board"),
];

pub fn samples_page(workspace: &Workspace, only_check: bool) -> Result<()> {
    let (path, text) = (workspace.root.join(PAGE), page(&workspace.ours())?);
    if only_check {
        let is_current = fs::read_to_string(path).is_ok_and(|present| present == text);
        ensure!(is_current, "{PAGE} is out of date: run `cargo xtask docs`");
        return Ok(());
    }
    Ok(fs::write(path, text)?)
}

fn link(sample: &Sample) -> String {
    format!("[{0}](../samples/{1}/{0})", sample.name, sample.category())
}

fn page(samples: &[&Sample]) -> Result<String> {
    let aliases: usize = samples.iter().map(|sample| sample.aliases.len()).sum();
    let mut text = format!(
        "# The samples\n\n<!-- `cargo xtask docs` writes this page from the samples' manifests. -->\n\n\
         There are {} crates, and {aliases} aliases: further names from the SDK, which one of those programs answers to.\n\
         Each runs on any supported GPU that has what it needs. All run on the emulator, but for the parts that need \
         OpenGL or [one of NVIDIA's libraries](libraries.md).\n\n## A reading order\n\n",
        samples.len(),
    );
    let mut in_order = samples.to_vec();
    in_order.sort_by_key(|sample| &sample.lesson);
    for sample in &in_order {
        let is_known =
            sample.lesson.first().is_some_and(|stage| (1..=STAGES.len() as u64).contains(stage));
        ensure!(
            is_known,
            "{} needs `lesson = [STAGE, PLACE]` under [package.metadata.sample]",
            sample.name
        );
    }
    for (number, stage) in (1..).zip(STAGES) {
        let links: Vec<String> =
            in_order.iter().filter(|it| it.lesson[0] == number).map(|it| link(it)).collect();
        writeln!(text, "{number}. **{stage}:** {}.", links.join(", "))?;
    }

    for category in samples.chunk_by(|a, b| a.category() == b.category()) {
        writeln!(
            text,
            "\n## {}\n\n| Sample | Teaches | Needs |\n|---|---|---|",
            category[0].category()
        )?;
        for sample in category {
            let also = if sample.aliases.is_empty() {
                String::new()
            } else {
                format!(" Also as {}.", sample.aliases.join(", "))
            };
            writeln!(
                text,
                "| {} | {}.{also} | {} |",
                link(sample),
                sample.description,
                sample.needs
            )?;
        }
    }

    text += "\n## The SDK's samples that are not ported\n\nOf release 13.0.\n\n";
    for (kind, why) in KINDS {
        let of_kind = SDK.lines().filter_map(|line| line.strip_suffix(kind)).map(str::trim_end);
        let missing: Vec<&str> = of_kind
            .filter(|name| samples.iter().all(|it| it.spelling_of(name).is_none()))
            .collect();
        if !missing.is_empty() {
            writeln!(text, "- **{why}** ({}): {}.", missing.len(), missing.join(", "))?;
        }
    }
    Ok(text)
}
