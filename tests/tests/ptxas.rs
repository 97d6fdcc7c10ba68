//! What NVIDIA's assembler makes of the PTX.

use std::{path::Path, process::Command};
use tests::{Ended, ptx::modules, root};

fn assemble(module: &Path, arch: &str, cubin: &Path) -> String {
    let mut ptxas = Command::new("ptxas");
    Ended::of(ptxas.args(["--verbose", "--gpu-name", arch, "-o"]).arg(cubin).arg(module))
        .exits(0)
        .stderr
}

#[test]
#[ignore = "needs ptxas"]
fn every_kernel_assembles_without_spills() {
    let cubin = tempfile::NamedTempFile::new().unwrap();
    for module in modules() {
        for arch in ["sm_75", "sm_90"] {
            let log = assemble(&module, arch, cubin.path());
            // A kernel's figures come first. A function that it calls saves registers as a matter of course.
            let kernels: Vec<&str> = log.split("Compiling entry function ").skip(1).collect();
            assert!(!kernels.is_empty(), "{log}");
            for report in kernels {
                let figures = report.lines().find(|line| line.contains("spill stores")).unwrap();
                assert!(
                    figures.ends_with(" 0 bytes spill stores, 0 bytes spill loads"),
                    "{report}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ptxas, cuobjdump and nvdisasm"]
fn tiled_kernels_read_shared_memory_directly() {
    let cubin = tempfile::NamedTempFile::new().unwrap();
    assemble(&root().join("bin/ptx/matrix_mul_kernels.ptx"), "sm_90", cubin.path());
    let listing =
        Ended::of(Command::new("cuobjdump").arg("-sass").arg(cubin.path())).exits(0).stdout;
    let tiled: Vec<&str> =
        listing.split("Function : ").skip(1).filter(|it| !it.starts_with("naive")).collect();
    assert_eq!(tiled.len(), 8);
    for kernel in tiled {
        let name = kernel.lines().next().unwrap();
        let uses =
            |opcode| kernel.split_whitespace().any(|word| word.split('.').next() == Some(opcode));
        assert!(uses("LDS") && uses("STS"), "{name}");
        for generic_or_local in ["LD", "ST", "LDL", "STL"] {
            assert!(!uses(generic_or_local), "{name} has {generic_or_local}");
        }
    }
}
