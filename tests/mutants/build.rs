//! Writes each mutant as a module: a sample's own `main.rs`, less one thing.

use kernel_build::Embed;
use std::{env, fs, path::Path};

const STREAMS: &str = "0_Introduction/simpleStreams";
const ASYNC: &str = "0_Introduction/asyncAPI";
const GRAPHS: &str = "3_CUDA_Features/simpleCudaGraphs";

/// A name, a sample, text in it, and what takes its place. The first of each sample changes nothing.
///
/// simpleStreams's fork is not here: it keeps the streams inside the timed interval, and guards no data.
const MUTANTS: &[(&str, &str, &str, &str)] = &[
    ("streams_whole", STREAMS, "fn main()", "fn main()"),
    ("streams_no_record", STREAMS, "event.record(stream)?;", ""),
    ("streams_no_join", STREAMS, "main.wait_for(event)?;", ""),
    ("async_whole", ASYNC, "fn main()", "fn main()"),
    ("async_no_start", ASYNC, "start.record(stream)?;", ""),
    ("async_no_stop", ASYNC, "stop.record(stream)?;", ""),
    ("async_no_polling", ASYNC, "stop.query()? == EventStatus::NotReady", "false"),
    ("graphs_whole", GRAPHS, "fn main()", "fn main()"),
    ("graphs_no_first_edge", GRAPHS, "&[first, second]", "&[second]"),
    ("graphs_no_second_edge", GRAPHS, "&[first, second]", "&[first]"),
];

fn main() {
    for kernels in ["async_api", "simple_cuda_graphs", "simple_streams"] {
        kernel_build::cuda_builder(format!("../../kernels/{kernels}")).embed();
    }
    let samples = Path::new(&env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../samples");
    let (mut modules, mut table) = (String::new(), String::new());
    for (name, sample, text, replacement) in MUTANTS {
        let folder = samples.join(sample).join("src");
        println!("cargo::rerun-if-changed={}", folder.display());
        let source = fs::read_to_string(folder.join("main.rs")).unwrap();
        assert_eq!(source.matches(text).count(), 1, "{sample} must have {text:?} once");
        let source = source.replace(text, replacement).replace("fn main()", "pub fn main()");
        modules += &format!("#[path = {folder:?}] #[allow(unused)] mod {name} {{\n{source}}}\n");
        table += &format!("({name:?}, {name}::main),");
    }
    let table = format!("const MUTANTS: &[(&str, Main)] = &[{table}];");
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("mutants.rs"), modules + &table)
        .unwrap();
}
