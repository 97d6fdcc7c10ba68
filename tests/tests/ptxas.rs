//! What NVIDIA's assembler makes of the PTX.

use std::{fs, path::Path, process::Command};
use tests::{
    Ended,
    ptx::{modules, target},
    root,
};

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
        let text = fs::read_to_string(&module).unwrap();
        let own = target(&text);
        for arch in [own].into_iter().chain((own != "sm_90a").then_some("sm_90")) {
            let log = assemble(&module, arch, cubin.path());
            // This is how it says that `wgmma`s wait for each other, or that registers cannot be moved.
            assert!(!log.contains("Performance Loss"), "{log}");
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

/// Each kernel's name and machine code.
fn disassemble(name: &str, arch: &str) -> Vec<(String, String)> {
    let cubin = tempfile::NamedTempFile::new().unwrap();
    assemble(&root().join(format!("bin/ptx/{name}_kernels.ptx")), arch, cubin.path());
    let listing =
        Ended::of(Command::new("cuobjdump").arg("-sass").arg(cubin.path())).exits(0).stdout;
    let named = |text: &str| (text.lines().next().unwrap().into(), text.into());
    listing.split("Function : ").skip(1).map(named).collect()
}

fn uses(code: &str, opcode: &str) -> bool {
    code.split_whitespace().any(|word| word.split('.').next() == Some(opcode))
}

#[test]
#[ignore = "needs ptxas, cuobjdump and nvdisasm"]
fn tuned_kernels_use_the_instructions_that_they_are_about() {
    for (module, arch, kernels, count, opcodes) in [
        ("matrix_mul", "sm_90", &["tiled", "register_tiles", "tuned"][..], 14, &["LDS", "STS"][..]),
        ("histogram", "sm_90", &["per_"], 4, &["ATOMS"]),
        ("primitives", "sm_90", &["sort_pass"], 4, &["ATOMS", "VOTE", "LDS"]),
        (
            "tensor_core_gemm",
            "sm_90",
            &["pipelined_f16", "pipelined_Tf32"],
            4,
            &["LDGSTS", "LDSM", "HMMA"],
        ),
        (
            "hopper_gemm",
            "sm_90a",
            &["hopper_f16", "hopper_bf16"],
            2,
            &["UTMALDG", "HGMMA", "USETMAXREG"],
        ),
    ] {
        let mut found = disassemble(module, arch);
        found.retain(|(name, _)| kernels.iter().any(|start| name.starts_with(start)));
        assert_eq!(found.len(), count, "{module}");
        for (name, code) in found {
            opcodes
                .iter()
                .for_each(|opcode| assert!(uses(&code, opcode), "{name} has no {opcode}"));
            // `cuda_std`'s atomics take generic addresses, and nothing else should.
            let generic: &[&str] = if opcodes.contains(&"ATOMS") { &[] } else { &["LD", "ST"] };
            for slow in ["LDL", "STL"].iter().chain(generic) {
                assert!(!uses(&code, slow), "{name} has {slow}");
            }
        }
    }
}
