//! What NVIDIA's assembler makes of the PTX.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::NamedTempFile;
use tests::{
    Ended, Machine,
    ptx::{kernel, modules, target},
    root,
};

/// A generation of GPUs, and what each multiprocessor has for its blocks.
#[derive(Clone, Copy)]
struct Card {
    sm: u32,
    threads: u32,
    shared_kib: u32,
    /// What a kernel may spill. They are tuned for none on the default target and on Hopper.
    spill_bytes: u32,
}

const T4: Card = Card { sm: 75, threads: 1024, shared_kib: 64, spill_bytes: 0 };
const RTX_30: Card = Card { sm: 86, threads: 1536, shared_kib: 100, spill_bytes: 8 };
const RTX_40: Card = Card { sm: 89, ..RTX_30 };
const H100: Card = Card { sm: 90, threads: 2048, shared_kib: 228, spill_bytes: 0 };
const A100: Card = Card { sm: 80, shared_kib: 164, ..H100 };
const B200: Card = Card { sm: 100, spill_bytes: 8, ..H100 };
const RTX_50: Card = Card { sm: 120, ..RTX_30 };

impl Card {
    /// The module as `Gpu::load` hands it to this card's driver, with its launch bounds fitted.
    fn load(self, module: &Path) -> NamedTempFile {
        let Self { sm, threads, shared_kib, .. } = self;
        let loaded = NamedTempFile::new().unwrap();
        let machine = Machine::with_gpus(&format!("{}.{}x40", sm / 10, sm % 10))
            .env("FAKE_ATTRIBUTES", &format!("39={threads},81={}", shared_kib << 10))
            .env("CUDA_SAMPLES_CUDADEVRT", "/dev/null") // the fake links anything
            .env("FAKE_PTX", loaded.path().to_str().unwrap());
        Ended::of(machine.command("examples/demanding --load").arg(module)).exits(0);
        loaded
    }

    /// What ptxas calls this card, if it runs code for `target`.
    fn arch_for(self, target: &str) -> Option<String> {
        let own = format!("sm_{}", self.sm);
        match target.strip_suffix('a') {
            Some(only) => (only == own).then(|| target.into()),
            None => (target["sm_".len()..].parse::<u32>().unwrap() <= self.sm).then_some(own),
        }
    }
}

fn path_of(name: &str) -> PathBuf {
    root().join(format!("bin/ptx/{name}_kernels.ptx"))
}

fn assemble(module: &Path, arch: &str, cubin: &Path) -> String {
    let mut ptxas = Command::new("ptxas");
    // The driver supplies these functions, as it links the module.
    let text = fs::read_to_string(module).unwrap();
    ptxas.args(
        ["__cudaCDP2", "cudaGraphSetConditional"]
            .iter()
            .any(|it| text.contains(it))
            .then_some("--compile-only"),
    );
    Ended::of(ptxas.args(["--verbose", "--gpu-name", arch, "-o"]).arg(cubin).arg(module))
        .exits(0)
        .stderr
}

/// Whether a line names a kernel whose planted mistake is to leave a `wgmma` running, which ptxas then makes slow.
fn is_slow_by_its_mistake(line: &str) -> bool {
    ["'accumulator_without_wait'", "'tile_given_back_early'"].iter().any(|name| line.contains(name))
}

fn assemble_without_warnings_or_spills(modules: &[PathBuf], card: Card) {
    let (cubin, mut faults) = (NamedTempFile::new().unwrap(), Vec::new());
    for module in modules {
        let text = fs::read_to_string(module).unwrap();
        let Some(arch) = card.arch_for(target(&text)) else { continue };
        let log = assemble(card.load(module).path(), &arch, cubin.path());
        // The second is how it says that `wgmma`s wait for each other, or that registers cannot be moved.
        let is_warning =
            |line: &&str| line.contains("warning") || line.contains("Performance Loss");
        faults.extend(log.lines().filter(is_warning).map(String::from));
        // A kernel's figures come first. A function that it calls saves registers as a matter of course.
        let kernels: Vec<&str> = log.split("Compiling entry function ").skip(1).collect();
        assert!(!kernels.is_empty(), "{log}");
        for report in kernels {
            let figures = report.lines().find(|line| line.contains("spill stores")).unwrap();
            let bytes = |part: &str| part.split(' ').next().unwrap().parse::<u32>().unwrap();
            // The sort launches its large 64-bit tiles only where two of them fit.
            let name = report.lines().next().unwrap();
            if card.shared_kib < 158
                && name.contains("_Pass_")
                && name.contains("u64")
                && name.contains("_true")
            {
                continue;
            }
            if figures.split(", ").skip(1).any(|spills| bytes(spills) > card.spill_bytes) {
                faults.push(format!("{}: {figures}", report.lines().next().unwrap()));
            }
        }
    }
    faults.retain(|fault| fault.contains("warning") || !is_slow_by_its_mistake(fault));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A test for each card, so that they run side by side.
macro_rules! assembles {
    ($($name:ident: $card:ident),*) => {$(
        #[test]
        #[ignore = "needs ptxas"]
        fn $name() {
            assemble_without_warnings_or_spills(&modules(), $card);
        }
    )*};
}
assembles!(sm_75: T4, sm_86: RTX_30, sm_89: RTX_40, sm_90: H100, sm_100: B200, sm_120: RTX_50);

#[test]
#[ignore = "needs ptxas"]
fn sm_80_of_the_modules_that_target_it() {
    assemble_without_warnings_or_spills(&["tensor_core_gemm", "gemm_tensor"].map(path_of), A100);
}

#[test]
fn the_sort_caps_its_registers_for_as_many_blocks_as_fit() {
    for (card, blocks) in [(T4, 1), (RTX_30, 2), (RTX_40, 2), (RTX_50, 2), (H100, 2), (B200, 2)] {
        let loaded = card.load(&path_of("primitives"));
        let text = fs::read_to_string(&loaded).unwrap();
        for name in ["sort_pass_u32_false", "sort_pass_f32_true"] {
            let bound = format!(".minnctapersm {blocks}\n");
            assert!(kernel(&text, name).contains(&bound), "{name} on sm_{}", card.sm);
        }
        let bound = format!(".minnctapersm {}\n", (card.shared_kib / 48).min(3));
        assert!(kernel(&text, "primitive_Pass_u32_true").contains(&bound), "sm_{}", card.sm);
    }
}

/// Each kernel's name and machine code.
fn disassemble(name: &str, arch: &str) -> Vec<(String, String)> {
    let cubin = NamedTempFile::new().unwrap();
    assemble(&path_of(name), arch, cubin.path());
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
fn the_bits_of_a_float_are_not_converted() {
    let cubin = NamedTempFile::new().unwrap();
    let mut ptxas = Command::new("ptxas");
    ptxas.args(["--gpu-name=sm_90", "--entry=float_bits", "-o"]).arg(cubin.path());
    Ended::of(ptxas.arg(path_of("selftest"))).exits(0);
    let code = Ended::of(Command::new("cuobjdump").arg("-sass").arg(cubin.path())).exits(0).stdout;
    assert!(uses(&code, "DMUL") && !code.contains("F2I"), "{code}");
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
        ("hopper_gemm", "sm_90a", &["hopper_Fp8"], 1, &["UTMALDG", "QGMMA", "USETMAXREG"]),
        (
            "flash_attention_hopper",
            "sm_90a",
            &["on_hopper"],
            4,
            &["UTMALDG", "HGMMA", "USETMAXREG"],
        ),
        ("softmax", "sm_90", &["fused_4"], 1, &["LDG", "MUFU"]),
        ("layer_norm", "sm_90", &["fused_f32_4", "fused_Bf16_8"], 4, &["LDG", "SHFL"]),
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

/// A register is in one of two banks, by its parity, and a multiply-add that reads three from one bank stalls.
/// A change far from the main loop can make ptxas choose so for a few in a hundred, which costs a tenth of the speed.
#[test]
#[ignore = "needs ptxas, cuobjdump and nvdisasm"]
fn the_largest_f32_tiles_have_few_register_bank_conflicts() {
    let mut found = disassemble("gemm", "sm_90");
    found.retain(|(name, _)| {
        name.contains("OnCores_f32_Large") || name.contains("OnCores_f32_Medium")
    });
    assert_eq!(found.len(), 4);
    for (name, code) in found {
        let (mut reused, mut conflicts) = ([None; 3], 0);
        // The main loop's come first.
        for operands in code.lines().filter_map(|line| line.split_once(" FFMA ")).take(1024) {
            let sources = Vec::from_iter(operands.1.split([',', ';']).skip(1).take(3));
            let register = |at: usize| {
                sources[at].trim().trim_start_matches('R').split('.').next()?.parse::<u32>().ok()
            };
            let banks = [0, 1, 2]
                .map(|at| register(at).filter(|&it| Some(it) != reused[at]).map(|it| it % 2));
            conflicts += usize::from(banks[0].is_some() && banks == [banks[0]; 3]);
            reused = [0, 1, 2].map(|at| register(at).filter(|_| sources[at].contains(".reuse")));
        }
        assert!(conflicts < 8, "{name} has {conflicts}");
    }
}
