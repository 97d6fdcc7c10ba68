//! The samples on a user's own numbers: each result is one that was worked out apart from them.

use std::fs;
use tempfile::TempDir;
use tests::{Ended, Machine};

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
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
    folder.refuses("matrixMul --inputA=a --inputB=a", "--inputA is 2 x 3 and --inputB is 2 x 3");
    folder.refuses("matrixMul --inputA=a", "--inputB");
    folder.refuses("matrixMul --inputA=a --inputB=b --size=3", "cannot be used with");
    folder.refuses(
        "cudaTensorCoreGemm --type=f16 --inputA=big --inputB=b",
        "line 1, column 1: f16 cannot hold 100000",
    );
}

#[test]
fn a_list_keeps_its_type_through_sums_scans_and_sorts() {
    let folder = Folder::with(&[
        ("ints", "3\n-1\n16777217\n-5\n"),
        ("floats", "name;x\na;2,5\nb;NA\nc;-Inf\nd;-1\n"),
        ("vast", "4000000000 4000000000 1"),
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
    folder.refuses("reduction --input=huge", "overflows an int: add --type=double");
    assert_eq!(folder.result("scan --input=huge"), "0\n2147483647\n2147483648\n");
    folder.refuses("scan --input=vast", "the first 2 numbers add up to 8000000000");
    folder.refuses("reduction --kernel=all --input=edge --type=float", "overflows f32");
    folder.refuses("scan --input=floats", "line 2: i32 cannot hold 2.5");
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
    ]);
    let solved =
        |flags: &str| numbers(&folder.result(&format!("conjugateGradientMultiBlockCG {flags}")));
    assert_near(&solved("--input=a --rhs=b"), &[1.0 / 11.0, 7.0 / 11.0], 1e-6);
    assert_near(&solved("--input=a"), &[2.0 / 11.0, 3.0 / 11.0], 1e-6);
    assert_eq!(solved("--input=a --rhs=zeros"), [0.0, 0.0]);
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
        "mergeSort",
        "sortingNetworks",
        "radixSortThrust",
        "fastWalshTransform",
        "conjugateGradientMultiBlockCG",
    ];
    let others = [
        ("reduction --input", "real.csv"),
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
