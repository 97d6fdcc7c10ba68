//! The files of a new project.

use super::manifest;
use crate::{
    project::{File, Helpers, OURS, Project, relative},
    workspace::{Sample, Workspace},
};
use anyhow::Result;
use std::path::PathBuf;

/// The part of a project's README on how its kernels are built.
const KERNEL_SETTINGS: &str = "\
| To | Run |
|---|---|
| See why a kernel panics | `CUDA_SAMPLES_DEBUG=1 cargo run --release` |
| Build for a card older than Turing | `CUDA_SAMPLES_ARCH=sm_61 cargo run --release` |
| Find the PTX, after a build | `find ${CARGO_TARGET_DIR:-target} -name '*_kernels.ptx'` |

";

/// One of the sample's kernel crates, and what becomes of it.
pub struct Kernels {
    source: PathBuf,
    pub old_name: String,
    pub name: String,
    /// Its folder in the project.
    pub place: String,
}

impl Kernels {
    /// A sample has several kernel crates if they are built for different targets.
    fn of(sample: &Sample, project: &str) -> Vec<Self> {
        let stem = project.to_lowercase().replace('-', "_");
        let renamed = |source: &PathBuf| {
            let old = source.file_name().unwrap_or_default().to_string_lossy();
            let (place, name) = match sample.kernels.len() {
                1 => ("kernels".into(), format!("{stem}_kernels")),
                _ => (format!("kernels/{old}"), format!("{stem}_{old}_kernels")),
            };
            Self { source: source.clone(), old_name: format!("{old}_kernels"), name, place }
        };
        sample.kernels.iter().map(renamed).collect()
    }
}

/// Gives an empty project the sample's files, under its own name.
pub fn fill(
    project: &mut Project,
    checkout: &Workspace,
    sample: &Sample,
    name: &str,
) -> Result<()> {
    let root = project.root.clone();
    let kernels = Kernels::of(sample, name);
    let rename = renamer(sample, name, &kernels);

    let mut helpers = Helpers::closure(checkout, vec![sample.name.clone()])?;
    helpers
        .packages
        .retain(|it| it.name != sample.name && !kernels.iter().any(|own| own.old_name == it.name));
    helpers.packages.iter().try_for_each(|helper| project.need(&helper.name).map(drop))?;
    let package = manifest::package(&sample.folder, name, &kernels)?;
    let shared = manifest::workspace(&checkout.root, &helpers, &root, &project.home)?;
    project.create_manifest(&root, &format!("{package}\n{shared}"))?;

    let mut sources = File::all_under(&sample.folder, &root, &["README.md", "Cargo.toml"])?;
    for kernels in &kernels {
        let folder = root.join(&kernels.place);
        sources.extend(File::all_under(&kernels.source, &folder, &["Cargo.toml"])?);
        let mut manifest = manifest::package(&kernels.source, &kernels.name, &[])?;
        manifest["package"]["description"] = toml_edit::value(format!("The kernels of {name}"));
        project.create_manifest(&folder, &manifest.to_string())?;
    }
    let renamed = |file: File| match String::from_utf8(file.content) {
        Ok(text) => File::new(file.path, rename(text)),
        Err(binary) => File::new(file.path, binary.into_bytes()),
    };
    project.changes.written.extend(sources.into_iter().map(renamed));

    let test = if sample.may_be_waived {
        include_str!("waived.rs.txt")
    } else {
        include_str!("emulated.rs.txt")
    };
    let test = test.replace("NAME", name);
    let readme = readme(sample, name, project.stands_alone());
    project.changes.written.extend([
        File::new(root.join(".gitignore"), format!("/target/\n/{name}\n")),
        File::new(root.join("README.md"), readme),
        File::new(root.join("tests/emulated.rs"), test),
    ]);
    if project.stands_alone() {
        project.pin_rust_version()?;
    }
    Ok(())
}

/// Renames the kernel crates in Rust sources: in code, in the build script's paths and in comments.
fn renamer(sample: &Sample, name: &str, kernels: &[Kernels]) -> impl Fn(String) -> String + use<> {
    let mut renames = Vec::new();
    for kernels in kernels {
        renames.push((relative(&sample.folder, &kernels.source), kernels.place.clone()));
        renames.push((kernels.old_name.clone(), kernels.name.clone()));
    }
    renames.push((format!(" of `{}`", sample.name), format!(" of `{name}`")));
    move |text| renames.iter().fold(text, |text, (from, to)| text.replace(from, to))
}

fn readme(sample: &Sample, name: &str, stands_alone: bool) -> String {
    let kernels = if sample.kernels.is_empty() { "" } else { " The kernels are in `kernels/`." };
    let place = match stands_alone {
        true => format!(
            "`{OURS}/` holds the helpers, the emulator and the kernel toolchain, under their own\n\
             licence. You need not change it. Building needs `rustup component add rust-src` once."
        ),
        false => format!(
            "From the top of the checkout, `cargo xtask run {name}` builds and runs it too."
        ),
    };
    let needs = match (&*sample.needs, sample.may_be_waived) {
        ("", _) => String::new(),
        (needs, false) => format!("On a GPU it needs {needs}.\n\n"),
        (needs, true) => format!(
            "It needs {needs}, and is otherwise waived, with exit code 2 and a note of what to get. \
             The sample's README says how to run it.\n\n"
        ),
    };
    let settings = if sample.kernels.is_empty() { "" } else { KERNEL_SETTINGS };
    format!(
        "# {name}\n\nA copy of the {} sample. The host's code is in `src/`.{kernels}\n\n{needs}\
         ```sh\n\
         cargo run --release                 # on the GPU, or on the CPU emulator if there is none\n\
         cargo run --release -- --sanitize   # look for bugs in the kernels\n\
         cargo test                          # needs no GPU\n\
         ```\n\n{settings}{place}\n",
        sample.name
    )
}
