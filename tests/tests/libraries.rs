//! How NVIDIA's libraries are found, and what is said when they are not. Copies of the fake driver stand in for them.

use std::fs;
use tests::{Ended, Machine, xtask};

const LINE: &str = "conjugateGradient --quick";

fn card() -> Machine {
    Machine::with_gpus("9.0x132")
}

fn with_both(machine: Machine, [blas, sparse]: [&str; 2]) -> Machine {
    machine
        .library_at(&format!("{blas}/libcublas.so.12"))
        .library_at(&format!("{sparse}/libcusparse.so.12"))
}

#[test]
fn a_missing_one_is_waived_with_the_package_that_suits_the_driver_and_the_card() {
    for (machine, advice) in [
        (card(), "`pip install nvidia-cublas-cu12`"),
        (card().env("FAKE_VERSION", "13000"), "`pip install 'nvidia-cublas==13.*'`"),
        (Machine::with_gpus("7.5x40").env("FAKE_VERSION", "11080"), "needs a newer driver"),
        (card().library_at("libcublas.so.12"), "`pip install nvidia-cusparse-cu12`"),
        (Machine::bare(), "cuBLAS needs a GPU"),
    ] {
        machine.run(LINE).exits(2).prints("Result = WAIVED").complains(advice);
    }
}

#[test]
fn a_mismatched_one_is_waived_with_the_reason() {
    let both = |machine| with_both(machine, [".", "."]);
    for (machine, reason) in [
        (
            both(card()).env("FAKE_CUSPARSE", "1206"),
            "libcusparse.so.12 is for CUDA 13, which is too new",
        ),
        (both(card()).env("FAKE_CUSPARSE", "1107"), "libcusparse.so.12 is older than CUDA 12"),
        (card().file("libcublas.so.12", "not a library"), "libcublas.so.12 does not load"),
        (both(card().without_function("cublasGetProperty")), "libcublas.so.12 is not cuBLAS"),
        (
            both(card().without_function("cublasSdot_v2")),
            "cuBLAS 12.4 cannot be used: it has no cublasSdot_v2",
        ),
        (
            both(card()).env("FAKE_CUBLAS", "8"),
            "cublasCreate_v2 failed with status 8 (ARCH_MISMATCH)",
        ),
    ] {
        let ended = machine.run(LINE).exits(2).complains(reason).complains("pip install");
        assert!(!ended.stderr.contains("panicked"), "{ended:?}");
    }
    both(card())
        .env("FAKE_FAIL", "cublasSdot_v2=13")
        .run(LINE)
        .exits(1)
        .complains("status 13 (EXECUTION_FAILED)");
}

#[test]
fn a_library_that_cannot_start_on_a_full_device_fails() {
    let machine =
        with_both(card(), [".", "."]).env("FAKE_CUBLAS", "1").env("FAKE_MEMORY", "1000000");
    machine.run(LINE).exits(1).complains("NOT_INITIALIZED").complains("OUT_OF_MEMORY");
}

#[test]
fn a_library_that_computes_nothing_fails_the_check() {
    for sample in ["conjugateGradient", "conjugateGradientCudaGraphs", "conjugateGradientUM"] {
        let ended = with_both(card(), [".", "."]).run(&format!("{sample} --quick"));
        ended
            .exits(1)
            .prints("cuBLAS 12.4, cuSPARSE 12.3")
            .complains("the residual is 1.00e0 of b");
    }
}

/// Without a variable that names the libraries' folder, or any that names a place of this machine's.
fn searching(machine: Machine) -> Machine {
    let places = [
        "CUDA_SAMPLES_LIBRARIES",
        "CUDA_HOME",
        "CUDA_PATH",
        "VIRTUAL_ENV",
        "CONDA_PREFIX",
        "PYTHONPATH",
        "PATH",
    ];
    places.into_iter().fold(machine, |machine, place| machine.env(place, "")).env("HOME", "/absent")
}

#[test]
fn they_are_found_in_a_toolkit_on_the_loaders_path_and_in_pythons_packages() {
    let wheels =
        |site: &str| ["cublas", "cusparse"].map(|package| format!("{site}/nvidia/{package}/lib"));
    let twice = |folder: &str| [folder.to_owned(), folder.to_owned()];
    for (variable, value, [blas, sparse]) in [
        ("UNUSED", "", twice("usr/local/cuda/lib64")),
        ("CUDA_HOME", "toolkit", twice("toolkit/lib64")),
        ("LD_LIBRARY_PATH", "modules", twice("modules")),
        ("VIRTUAL_ENV", "venv", wheels("venv/lib/python3.12/site-packages")),
        ("PATH", "venv/bin", wheels("venv/lib/python3.9/site-packages")),
        ("HOME", "me", wheels("me/.local/lib/python3.11/site-packages")),
        ("PYTHONPATH", "target", wheels("target")),
    ] {
        let machine = with_both(searching(card()), [&blas, &sparse]);
        let value = machine.path(value);
        // A machine's own cuBLAS, on the loader's path, would be found first, and would not start.
        let ended = machine.env(variable, value.to_str().unwrap()).run(LINE);
        assert!(
            ended.stdout.contains("cuBLAS 12.4, cuSPARSE 12.3")
                || ended.stderr.contains("cublasCreate_v2"),
            "{variable}: {ended:?}"
        );
    }
}

#[test]
fn the_doctor_lists_what_it_found() {
    let machine = card().library_at("libcublas.so.12");
    let printed = Ended::of(machine.prepare(xtask().arg("doctor"))).stdout;
    let line = |what: &str| {
        printed.lines().find(|line| line.get(8..).is_some_and(|it| it.starts_with(what))).unwrap()
    };
    assert!(
        line("cuBLAS").starts_with("ok")
            && line("cuBLAS").ends_with("libcublas.so.12 (12.4, for CUDA 12)")
    );
    assert!(
        ["cuFFT", "cuRAND", "cuSOLVER", "cuSPARSE", "NVRTC", "MPI"]
            .iter()
            .all(|what| line(what).starts_with("none"))
    );
    assert!(printed.contains("pip install nvidia-cuda-nvrtc-cu12"), "{printed}");
}

#[test]
fn the_dense_solver_refuses_what_it_cannot_solve() {
    let header = "%%MatrixMarket matrix coordinate real general\n";
    for (text, flags, complaint) in [
        ("2 3 1\n1 1 1\n", "", "it is 2 x 3, and must be square"),
        ("50000 50000 1\n1 1 1\n", "", "too large: it has 50000 rows"),
        ("2 2 2\n1 1 1\n2 2 nan\n", "", "row 2 has a NaN"),
        ("2 2 3\n1 1 1\n2 2 1\n2 1 5\n", "-R=chol", "A(2, 1) is 5 and A(1, 2) is 0"),
    ] {
        let machine = card().file("a.mtx", &format!("{header}{text}"));
        let line =
            format!("cuSolverDn_LinearSolver -file={} {flags}", machine.path("a.mtx").display());
        machine.run(&line).exits(1).complains(complaint);
    }
}

#[test]
fn cuda_cpp_runs_on_the_emulator_with_nvrtc() {
    let machine = Machine::bare().env("CUDA_SAMPLES_LIBRARIES", "");
    machine.run("vectorAdd_nvrtc --quick --sanitize").exits(0).prints("has compiled vector_add.cu");

    let machine = machine.file("plus.h", "#define PLUS(a, b) ((a) + (b))\n");
    let good = "#include \"plus.h\"\nextern \"C\" __global__ void vectorAdd(const float *a, const float *b, float *c, int n) {\n\
                int i = blockIdx.x * blockDim.x + threadIdx.x;\nif (i < n) c[i] = PLUS(a[i], b[i]);\n}";
    let run = |source: String| {
        fs::write(machine.path("own.cu"), source).unwrap();
        machine.run(&format!(
            "vectorAdd_nvrtc --quick --sanitize --source={}",
            machine.path("own.cu").display()
        ))
    };
    run(good.into()).exits(0);
    run(good.replace("\"plus.h\"", "<plus.h>")).exits(1).complains("open source file \"plus.h\"");
    let (source, folder) = (machine.path("own.cu"), machine.path(""));
    machine
        .run(&format!(
            "vectorAdd_nvrtc --quick --source={} --include={}",
            source.display(),
            folder.display()
        ))
        .exits(0);
    run(format!("\u{feff}{}", good.replace('\n', "\r\n"))).exits(0);
    for (from, to, complaint) in [
        ("b[i]", "-b[i]", "sum has 1000 wrong value(s)"),
        ("b[i]", "d[i]", "own.cu(4): error"),
        ("i < n", "true", "own.cu:4"),
        ("int n", "long n", "vectorAdd must take (const float *"),
        ("extern \"C\"", "", "has no `extern \"C\" __global__` vectorAdd"),
    ] {
        run(good.replace(from, to)).exits(1).complains(complaint);
    }
}
