//! The samples on a user's own numbers: each result is one that was worked out apart from them.

use std::{fs, mem::replace};
use tempfile::TempDir;
use tests::{Ended, Machine};

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    /// Adds a `.npy` file of one axis.
    fn save<const N: usize>(&self, name: &str, descr: &str, values: &[[u8; N]]) {
        let len = values.len();
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({len},), }}\n");
        let size = (header.len() as u16).to_le_bytes();
        let parts = [b"\x93NUMPY\x01\x00", &size[..], header.as_bytes(), values.as_flattened()];
        fs::write(self.0.path().join(name), parts.concat()).unwrap();
    }

    fn run(&self, machine: &Machine, line: &str) -> Ended {
        Ended::of(machine.command(&format!("{line} --quick")).current_dir(&self.0))
    }

    /// What a line writes, under the sanitizer.
    #[track_caller]
    fn result(&self, line: &str) -> String {
        self.run(&Machine::bare(), &format!("{line} --output=out.csv --sanitize")).exits(0);
        fs::read_to_string(self.0.path().join("out.csv")).unwrap()
    }

    /// The line fails, and leaves no output.
    #[track_caller]
    fn refuses(&self, line: &str, why: &str) {
        self.run(&Machine::bare(), &format!("{line} --output=none.csv --device=cpu"))
            .exits(1)
            .complains(why);
        assert!(!self.0.path().join("none.csv").exists());
    }
}

fn numbers(text: &str) -> Vec<f64> {
    text.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect()
}

#[track_caller]
fn assert_near(got: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
    assert!(got.len() == expected.len() && got.iter().zip(expected).all(is_near), "{got:?}");
}

#[test]
fn every_step_and_type_multiplies_two_files() {
    let folder = Folder::with(&[
        ("a", "1,2,3\n4,5,6\n"),
        ("b", "7 8\n9 10\n11 -12\n"),
        ("odd", "1,inf,0\nnan,0,0\n1,0,0\n"),
        ("big", "1e5,1,1"),
        ("tiny", "1e-4,0,-1e-9"),
    ]);
    let floats = [
        "matrixMul",
        "matrixMul --precision=single",
        "dmmaTensorCoreGemm",
        "tf32TensorCoreGemm",
        "bf16TensorCoreGemm",
        "cudaTensorCoreGemm --type=f16",
    ];
    for program in floats {
        let line = format!("{program} --kernel=all --inputB=b");
        assert_eq!(
            folder.result(&format!("{line} --inputA=a")),
            "58.0,-8.0\n139.0,10.0\n",
            "{line}"
        );
        assert_eq!(
            folder.result(&format!("{line} --inputA=odd")),
            "inf,inf\nNaN,NaN\n7.0,8.0\n",
            "{line}"
        );
    }
    assert_eq!(folder.result("immaTensorCoreGemm --inputA=a --inputB=b"), "58,-8\n139,10\n");
    let fp8 = "cudaTensorCoreGemm --type=fp8 --kernel=all --inputB=b";
    assert_eq!(folder.result(&format!("{fp8} --inputA=a")), "58.0,-8.0\n139.0,10.0\n");
    folder.refuses(&format!("{fp8} --inputA=big"), "line 1, column 1: fp8 cannot hold 100000");
    folder
        .run(&Machine::bare(), &format!("{fp8} --inputA=tiny"))
        .exits(0)
        .complains("2 of its 3 numbers are too small for fp8");
    folder.refuses(&format!("{fp8} --inputA=odd"), "fp8 cannot hold inf");
    folder.refuses("matrixMul --inputA=a --inputB=a", "--inputA is 2 x 3 and --inputB is 2 x 3");
    folder.refuses("matrixMul --inputA=a", "--inputB");
    folder.refuses("matrixMul --inputA=a --inputB=b --size=3", "cannot be used with");
    folder.refuses(
        "cudaTensorCoreGemm --type=f16 --inputA=big --inputB=b",
        "line 1, column 1: f16 cannot hold 100000",
    );
}

#[test]
fn fp8_may_lose_what_hopper_drops() {
    let machine = Machine::bare()
        .env("CUDA_SAMPLES_EMULATOR_CARD", "sm_90")
        .file("a", &format!("0.001953125{}\n", " 0.029296875".repeat(31)))
        .file("b", &format!("256\n{}", "0.015625\n".repeat(31)));
    let line = "cudaTensorCoreGemm --type=fp8 --kernel=hopper --inputA=a --inputB=b --output=c.csv";
    Ended::of(machine.command(line).current_dir(machine.path(""))).exits(0);
    assert_eq!(fs::read_to_string(machine.path("c.csv")).unwrap(), "0.5\n");
}

#[test]
fn a_list_keeps_its_type_through_sums_scans_and_sorts() {
    let folder = Folder::with(&[
        ("ints", "3\n-1\n16777217\n-5\n"),
        ("floats", "name;x\na;2,5\nb;NA\nc;-Inf\nd;-1\n"),
        ("edge", "3e38 3e38 -3e38 -3e38"),
        ("huge", "2147483647\n1\n1\n"),
    ]);
    assert_eq!(folder.result("reduction --kernel=all --input=ints"), "16777214\n");
    assert_eq!(folder.result("reduction --kernel=all --input=floats"), "NaN\n");
    assert_eq!(folder.result("reduction --input=huge --type=double"), "2147483649.0\n");
    assert_eq!(folder.result("scan --kernel=all --input=ints"), "0\n3\n2\n16777219\n");
    assert_eq!(folder.result("transpose --kernel=all --input=ints"), "3,-1,16777217,-5\n");
    assert_eq!(folder.result("transpose --kernel=all --input=floats"), "2.5,NaN,-inf,-1.0\n");
    for sort in ["mergeSort", "sortingNetworks", "radixSortThrust --kernel=all"] {
        assert_eq!(
            folder.result(&format!("{sort} --input=ints")),
            "-5\n-1\n3\n16777217\n",
            "{sort}"
        );
        assert_eq!(
            folder.result(&format!("{sort} --input=floats")),
            "-inf\n-1.0\n2.5\nNaN\n",
            "{sort}"
        );
    }
    folder.refuses("reduction --kernel=all --input=edge --type=float", "overflows f32");
    folder.save("edge.npy", "<f4", &[3e38, 3e38, -3e38, -3e38, 0.0].map(f32::to_le_bytes));
    folder.refuses("scan --input=edge.npy", "overflows f32");
}

#[test]
fn integers_of_64_bits_are_exact() {
    let folder = Folder::with(&[
        ("signed", "9007199254740993\n-9223372036854775807\n9007199254740992\n-1\n"),
        ("unsigned", "18446744073709551612\n1\n2\n"),
    ]);
    let signed = [(1 << 53) + 1, -i64::MAX, 1 << 53, -1];
    folder.save("signed.npy", "<i8", &signed.map(i64::to_le_bytes));
    folder.save("unsigned.npy", "<u8", &[u64::MAX - 3, 1, 2].map(u64::to_le_bytes));
    for ending in ["", ".npy"] {
        let of =
            |sample, file| folder.result(&format!("{sample} --kernel=all --input={file}{ending}"));
        assert_eq!(of("reduction", "signed"), "-9205357638345293823\n");
        assert_eq!(of("reduction", "unsigned"), "18446744073709551615\n");
        assert_eq!(
            of("scan", "signed"),
            "0\n9007199254740993\n-9214364837600034814\n-9205357638345293822\n"
        );
        assert_eq!(of("scan", "unsigned"), "0\n18446744073709551612\n18446744073709551613\n");
        assert_eq!(
            of("radixSortThrust", "signed"),
            "-9223372036854775807\n-1\n9007199254740992\n9007199254740993\n"
        );
        assert_eq!(of("radixSortThrust", "unsigned"), "1\n2\n18446744073709551612\n");
    }
}

#[test]
fn a_sum_that_overflows_is_widened_or_refused() {
    let folder = Folder::with(&[
        ("i32", "-2147483648\n-1\n-1\n"),
        ("u32", "4000000000 4000000000 1"),
        ("i64", "9223372036854775807\n1\n1\n"),
        ("back", "9223372036854775807\n1\n-2\n"),
    ]);
    assert_eq!(folder.result("reduction --kernel=all --input=i32"), "-2147483650\n");
    assert_eq!(folder.result("reduction --kernel=all --input=u32"), "8000000001\n");
    assert_eq!(folder.result("reduction --kernel=all --input=back"), "9223372036854775806\n");
    assert_eq!(folder.result("scan --kernel=all --input=i32"), "0\n-2147483648\n-2147483649\n");
    assert_eq!(folder.result("scan --input=u32"), "0\n4000000000\n8000000000\n");
    folder
        .run(&Machine::bare(), "scan --input=u32 --device=cpu")
        .exits(0)
        .complains("the sums are u64");
    folder.refuses("reduction --input=i32 --type=int", "overflows i32: add --type=long");
    folder
        .refuses("reduction --input=i64", "9223372036854775809, overflows i64: add --type=double");
    folder.refuses(
        "scan --input=i64",
        "2 numbers add up to 9223372036854775808, which overflows i64",
    );
}

#[test]
fn what_could_falsify_a_sum_is_named() {
    let folder = Folder::with(&[
        ("total", "id,amount\n1,5\n2,6\nTotal,11\n"),
        ("mixed", "9007199254740993\n2.0\n"),
    ]);
    let run = |flags| folder.run(&Machine::bare(), &format!("reduction --device=cpu {flags}"));
    run("--input=total --column=amount").exits(0).complains("line 4: what looks like a total");
    run("--input=mixed --type=long").exits(1).complains("may have lost digits");
}

#[test]
fn doubles_keep_their_precision_and_nan_sorts_last() {
    let folder = Folder::with(&[
        ("near", "1.0000000000000004\n-1e300\n1.0000000000000002\n1e-300\n"),
        ("fine", "1\n9.094947017729282e-13\n0.5\n"), // 2^-40
        ("odd", "0.5\ninf\n1\n-inf\n2\n"),
    ]);
    assert_eq!(
        folder.result("radixSortThrust --input=near"),
        "-1e300\n1e-300\n1.0000000000000002\n1.0000000000000004\n"
    );
    assert_eq!(folder.result("reduction --input=fine"), "1.5000000000009095\n");
    assert_eq!(folder.result("scan --input=fine"), "0.0\n1.0\n1.0000000000009095\n");
    assert_eq!(folder.result("scan --input=odd"), "0.0\n0.5\ninf\ninf\nNaN\n");
    let special = [-f32::NAN, 0.0, f32::INFINITY, -0.0, -2.5];
    folder.save("f32.npy", "<f4", &special.map(f32::to_le_bytes));
    folder.save("f64.npy", "<f8", &special.map(|it| f64::from(it).to_le_bytes()));
    for file in ["f32.npy", "f64.npy"] {
        let sorted = folder.result(&format!("radixSortThrust --kernel=all --input={file}"));
        assert_eq!(sorted, "-2.5\n-0.0\n0.0\ninf\nNaN\n");
    }
}

#[test]
fn a_step_for_32_bits_is_refused_alone_and_skipped_among_all() {
    let folder = Folder::with(&[("real", "0.5\n1.5\n")]);
    for (sample, step, why) in [
        ("scan", "warps", "the warps step takes only 32-bit integers, and not f64"),
        ("radixSortThrust", "split", "the split step takes only 32-bit keys, and not f64"),
    ] {
        folder.refuses(&format!("{sample} --input=real --kernel={step}"), why);
        let all = format!("{sample} --input=real --kernel=all --device=cpu");
        folder.run(&Machine::bare(), &all).exits(0).prints(&format!("Skipped: {why}"));
    }
}

/// These files take several blocks. A corrupted scan of each fails its check.
#[test]
fn long_files_of_each_type_are_scanned_and_sorted() {
    let folder = Folder::with(&[]);
    let wide = Vec::from_iter((0..13_001i64).map(|i| (i * 7919 % 13_001 - 6500) * ((1 << 35) + 1)));
    let real = |it: &i64| *it as f64 / 3e14;
    folder.save("i32", "<i4", &Vec::from_iter(wide.iter().map(|&it| (it as i32).to_le_bytes())));
    folder.save("i64", "<i8", &Vec::from_iter(wide.iter().map(|it| it.to_le_bytes())));
    folder.save(
        "f32",
        "<f4",
        &Vec::from_iter(wide.iter().map(|it| (real(it) as f32).to_le_bytes())),
    );
    folder.save("f64", "<f8", &Vec::from_iter(wide.iter().map(|it| real(it).to_le_bytes())));

    let lines = |values: &[i64]| String::from_iter(values.iter().map(|it| format!("{it}\n")));
    let sums = Vec::from_iter(wide.iter().scan(0, |sum, it| Some(replace(sum, *sum + it))));
    assert_eq!(folder.result("scan --input=i64"), lines(&sums));
    let sums = Vec::from_iter(sums.iter().map(real));
    assert_near(&numbers(&folder.result("scan --input=f64")), &sums, 1e-12);
    assert_near(&numbers(&folder.result("scan --input=f32")), &sums, 1e-3);
    let mut sorted = wide.clone();
    sorted.sort();
    assert_eq!(folder.result("radixSortThrust --input=i64"), lines(&sorted));
    let reals = Vec::from_iter(sorted.iter().map(real));
    assert_eq!(numbers(&folder.result("radixSortThrust --keysonly --input=f64")), reals);

    for line in ["i32", "i64", "f32", "f64"].map(|file| format!("scan --input={file} --device=cpu"))
    {
        let traced = Machine::bare().env("CUDA_SAMPLES_EMULATOR_TRACE", "1");
        let trace = folder.run(&traced, &line).exits(0).stderr;
        let kernel = trace.lines().find_map(|it| it.strip_prefix("launch: ")?.split(' ').next());
        let spoiling = Machine::bare().env("CUDA_SAMPLES_EMULATOR_SPOIL", kernel.unwrap());
        folder.run(&spoiling, &line).exits(1).complains("look-back: output has");
    }
}

#[test]
fn bytes_are_counted_and_a_signal_is_transformed() {
    let folder = Folder::with(&[("bytes", "0 255 3 3 4"), ("signal", "1 0 1 0 0 1 1 0")]);
    let counts = numbers(&folder.result("histogram --input=bytes"));
    assert_eq!(
        (counts.len(), &counts[..5], counts[255]),
        (256, &[1.0, 0.0, 0.0, 2.0, 1.0][..], 1.0)
    );
    assert_eq!(numbers(&folder.result("histogram --input=bytes --bins=64"))[..2], [3.0, 1.0]);
    let transformed = numbers(&folder.result("fastWalshTransform --input=signal"));
    assert_eq!(transformed, [4.0, 2.0, 0.0, -2.0, 0.0, 2.0, 0.0, 2.0]);
    folder.refuses("fastWalshTransform --input=bytes", "5 numbers, which is not a power of two");
}

#[test]
fn a_system_is_solved_or_the_reason_is_given() {
    let a = "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n";
    let folder = Folder::with(&[
        ("a", a),
        ("b", "1\n2\n"),
        ("zeros", "0 0"),
        ("lopsided", "4 1\n2 3\n"),
        ("singular", "1 1\n1 1\n"),
        ("infinite", "4 1\n1 inf\n"),
        ("missing", "nan 1"),
    ]);
    let solved =
        |flags: &str| numbers(&folder.result(&format!("conjugateGradientMultiBlockCG {flags}")));
    assert_near(&solved("--input=a --rhs=b"), &[1.0 / 11.0, 7.0 / 11.0], 1e-6);
    assert_near(&solved("--input=a"), &[2.0 / 11.0, 3.0 / 11.0], 1e-6);
    assert_eq!(solved("--input=a --rhs=zeros"), [0.0, 0.0]);
    for flags in ["--input=infinite", "--input=a --rhs=missing"] {
        assert_eq!(folder.result(&format!("conjugateGradientMultiBlockCG {flags}")), "NaN\nNaN\n");
    }
    folder
        .refuses("conjugateGradientMultiBlockCG --input=lopsided", "A(1, 2) is 1 and A(2, 1) is 2");
    folder.refuses("conjugateGradientMultiBlockCG --input=singular --rhs=b", "positive definite");
    folder.refuses(
        "conjugateGradientMultiBlockCG --input=a --rhs=b --iterations=1",
        "more --iterations",
    );
}

/// -u'' = c on a line, whose solution is a parabola. In f32 alone the residual stays over the tolerance.
#[test]
fn a_poisson_problem_is_solved_at_any_scale() {
    let n = 300;
    let entries: String = (1..=n)
        .map(|i| format!("{i} {i} 2.2\n"))
        .chain((1..n).map(|i| format!("{} {i} -1.1\n", i + 1)))
        .collect();
    let a = format!(
        "%%MatrixMarket matrix coordinate real symmetric\n{n} {n} {}\n{entries}",
        2 * n - 1
    );
    let folder = Folder::with(&[("a", &a), ("b", &"1.1e25\n".repeat(n))]);
    let x = numbers(&folder.result("conjugateGradientMultiBlockCG --input=a --rhs=b"));
    let parabola = Vec::from_iter((1..=n).map(|i| 1e25 * (i * (n + 1 - i)) as f64 / 2.0));
    assert_near(&x, &parabola, 1e25);
}

/// The prices are those of Hull's textbook example, and of a year's option at the money.
#[test]
fn a_table_of_contracts_is_priced() {
    let book = "Ticker,Time,Spot,Strike,Vol,Rate\nA,0.5,42,40,20%,10%\nB,1,100,100,0.2,0.05\nC,1,NA,100,0.2,0.05\n";
    let folder =
        Folder::with(&[("book", book), ("bare", "42 40 0.5"), ("percent", "\n100,100,5,0.2,1")]);
    let priced = folder.result("BlackScholes --input=book");
    assert!(
        priced.starts_with("spot,strike,rate,volatility,time,call,put\n")
            && priced.ends_with(",NaN,NaN\n")
    );
    let hull = [42.0, 40.0, 0.1, 0.2, 0.5, 4.7594, 0.8086];
    assert_near(
        &numbers(&priced)[..14],
        &[hull, [100.0, 100.0, 0.05, 0.2, 1.0, 10.4506, 5.5735]].concat(),
        1e-4,
    );
    assert_near(
        &numbers(&folder.result("BlackScholes --input=bare --rate=10% --volatility=0.2")),
        &hull,
        1e-4,
    );
    folder.refuses("BlackScholes --input=bare --rate=10%", "no column named volatility");
    folder.refuses("BlackScholes --input=percent", "line 2: the rate is 5");
}

#[test]
fn bodies_go_on_from_where_they_were_saved() {
    let folder = Folder::with(&[
        ("one", "x,y,z,vx,vy,vz,mass\n0,0,0,1,0,-2,5\n"),
        ("bad", "-1 0 0 0 0 0 0"),
        ("far", "1 1e300 0 0 0 0 0"),
        ("missing", "1 0 0 0 0 0 0\n2 nan nan nan 0 0 0\n3 1 0 0 0 0 0\n"),
    ]);
    let step = "nbody --timestep=0.25 --i=4";
    assert_eq!(
        folder.result(&format!("{step} --input=one")),
        "mass,x,y,z,vx,vy,vz\n5.0,1.0,0.0,-2.0,1.0,0.0,-2.0\n"
    );
    folder.run(&Machine::bare(), &format!("{step} --input=out.csv --output=next.npy")).exits(0);
    assert_eq!(
        numbers(&folder.result(&format!("{step} --input=next.npy"))),
        [5.0, 3.0, 0.0, -6.0, 1.0, 0.0, -2.0]
    );
    folder.refuses("nbody --input=bad", "line 1: the body has a negative mass");
    folder.refuses("nbody --input=far", "line 1: a number is too large for single precision");
    let run = folder.run(&Machine::bare(), &format!("{step} --input=missing")).exits(0);
    run.prints("Compared with the host: 2 bodies").complains("spreads from body 2 (1 of 3");
    assert!(
        folder
            .result(&format!("{step} --input=missing"))
            .ends_with("3.0,NaN,NaN,NaN,NaN,NaN,NaN\n")
    );
}

/// The fake driver's launches do nothing.
#[test]
fn a_wrong_result_on_a_users_data_is_not_written_and_no_input_is_overwritten() {
    let folder = Folder::with(&[
        ("in.csv", "4 1\n1 3\n"),
        ("real.csv", "4.5,1\n1,3\n"),
        ("book.csv", "42,40,0.1,0.2,0.5\n"),
        ("bodies.csv", "1,0,0,0,0,0,0\n1,1,0,0,0,0,0\n"),
    ]);
    let lists = [
        "reduction",
        "scan",
        "histogram",
        "transpose",
        "softmax",
        "layerNorm",
        "mergeSort",
        "sortingNetworks",
        "radixSortThrust",
        "fastWalshTransform",
        "conjugateGradientMultiBlockCG",
    ];
    let others = [
        ("reduction --input", "real.csv"),
        ("scan --input", "real.csv"),
        ("radixSortThrust --input", "real.csv"),
        ("matrixMul --inputB=real.csv --inputA", "in.csv"),
        ("cudaTensorCoreGemm --inputA=real.csv --inputB", "in.csv"),
        ("BlackScholes --input", "book.csv"),
        ("nbody --input", "bodies.csv"),
    ];
    let lists = lists.map(|it| (format!("{it} --input"), "in.csv"));
    for (flag, file) in lists.into_iter().chain(others.map(|(flag, file)| (flag.into(), file))) {
        let (machine, line) = (Machine::with_gpus("8.0x108"), format!("{flag}={file}"));
        folder.run(&machine, &format!("{line} --output=out.csv")).exits(1).prints("Read ");
        assert!(!folder.0.path().join("out.csv").exists(), "{line}");
        folder
            .run(&machine, &format!("{line} --output=./{file}"))
            .exits(1)
            .complains("is the same file as");
    }
}
