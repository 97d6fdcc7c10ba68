//! What every sample does: flags, output, exit codes and checks that can fail.

use tests::{Machine, built};

fn samples() -> Vec<String> {
    built("linux/release")
}

#[test]
fn help_and_version_need_no_driver() {
    for sample in samples() {
        for flag in ["--help", "-help", "-h", "?"] {
            let usage = format!("Usage: {sample} ");
            Machine::bare()
                .run(&format!("{sample} {flag}"))
                .exits(0)
                .prints(&usage)
                .prints("--device");
        }
        Machine::bare()
            .run(&format!("{sample} --version"))
            .exits(0)
            .prints(env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn an_unknown_flag_exits_1_and_suggests_the_nearest() {
    for sample in samples() {
        let run = |flags| Machine::bare().run(&format!("{sample} {flags}")).exits(1);
        run("-devise=0").complains("did you mean --device?").prints("Result = FAIL");
        let report = run("-devise=0 -JSON").json();
        assert_eq!(report["result"], "FAIL");
        assert!(report["error"].as_str().unwrap().contains("-devise=0"));
    }
}

#[test]
fn a_flag_that_is_like_no_other_gets_no_suggestion() {
    for line in ["matrixMul -file=a.bin", "simpleAssert -file", "vectorAdd -cpu", "vectorAdd -x"] {
        Machine::bare().run(line).exits(1).complains("; --help lists them");
    }
}

#[test]
fn every_sample_takes_the_sdks_flags_for_unattended_runs() {
    for sample in samples() {
        Machine::bare().run(&format!("{sample} -noprompt -qatest --version")).exits(0);
    }
}

#[test]
fn a_count_may_have_underscores_and_a_choice_quotes() {
    let line = r#"MC_EstimatePi --sims=1_000 --precision="double" -device="cpu" -noprompt --quick"#;
    Machine::bare().run(line).exits(0).prints("Precision:      double\nNumber of sims: 1000\n");
}

#[test]
fn bad_input_gets_one_line_that_names_the_flag() {
    for (line, message) in [
        ("vectorAdd n=0", "'--n <N>': expected a whole number from 1 to 4294967295"),
        ("vectorAdd --n -3", "invalid value '-3' for '--n"),
        ("vectorAdd --n", "a value is required for '--n"),
        (
            "vectorAdd --n=1e9",
            "--n: too large: needs 12000000000 bytes of device memory, and 1073741824 are free",
        ),
        ("vectorAdd --device=all", "--device=all: this sample runs on one device"),
        ("vectorAdd --device=-1", "'--device <DEVICE>': expected an index"),
        ("template --quick=yes", "unexpected value 'yes' for '--quick'"),
        ("matrixMul -wA=64 -hB=32", "--wA=64 and --hB=32 must be equal"),
        ("matrixMul --size=0", "'--size <N>'"),
        ("matrixMul --size=32768", "--size: too large: needs 12884901888 bytes"),
        ("matrixMul --size=4294967295", "--size: too large: needs 221360928781435404300 bytes"),
        (
            "matrixMul --kernel=best",
            "[possible values: naive, tiled, register-tiles, tuned, fastest, all]",
        ),
        ("MC_EstimatePi --sims=1000000000001", "from 1 to 1000000000000"),
        ("MC_EstimatePi --sims=100.000", "'--sims <SIMS>': ambiguous: write 100000 or 100"),
        ("MC_EstimatePi --sims=1,000,000", "ambiguous in a number: write 1000000"),
        ("MC_EstimatePi --sims=100 000", "a number follows its flag and has no spaces"),
        ("MC_EstimatePi --block-size=48", "a power of two from 32 to 1024"),
        ("MC_EstimatePi --precision=half", "'--precision <PRECISION>'"),
        (
            "bandwidthTest --mode=range --start=1",
            "--mode=range needs --start, --end and --increment",
        ),
        ("bandwidthTest --mode=range --start=9 --end=1 --increment=1", "--start=9 is past --end=1"),
        ("bandwidthTest --mode=range --start=1 --end=1e15 --increment=1", "the limit is 10000"),
        ("bandwidthTest --mode=range --start=1e15 --end=1e15 --increment=1", "--end: too large"),
        ("matrixMul --precision=double --size=8192", "--size: too large: needs 1610612736 bytes"),
        ("matrixMul --compare-cpu --kernel=all", "'--compare-cpu' cannot be used with '--kernel"),
        ("reduction --n=1e10", "--n: too large"),
        ("reduction --threads=100", "a power of two from 32 to 1024"),
        (
            "reduction --kernel=10",
            "[possible values: interleaved, sequential, shuffle, grid-stride, tuned, all]",
        ),
        ("scan --n=0", "'--n <N>'"),
        ("histogram --bins=128", "[possible values: 64, 256]"),
        ("histogram --sizemult=17", "--sizemult: too large: needs 1140850688 bytes"),
        ("transpose -dimX=4294967295 -dimY=4294967295", "--dimX and --dimY: too large"),
        ("radixSortThrust --n=4000000001", "from 1 to 4000000000"),
        ("radixSortThrust --keybits=33", "from 1 to 32"),
        ("cudaTensorCoreGemm --size=1e9", "--size: too large"),
        ("bandwidthTest --start=5", "need --mode=range"),
        ("bandwidthTest --wc --memory=pageable", "--wc needs --memory=pinned"),
    ] {
        let ended = Machine::with_gpus("9.0x132").run(line).exits(1).complains(message);
        assert_eq!(
            (ended.stderr.lines().count(), &*ended.stdout),
            (1, "Result = FAIL\n"),
            "{line}"
        );
    }
}

/// The fake driver's launches do nothing, so each output is still poisoned.
#[test]
fn a_kernel_that_writes_nothing_fails_the_check() {
    for (line, message) in [
        ("vectorAdd", "sum[0] is NaN"),
        ("template", "output[0] is NaN"),
        ("matrixMul", "C[0] is NaN"),
        ("matrixMul --kernel=all", "naive: C[0] is NaN"),
        ("matrixMul --precision=double --compare-cpu", "C[0] is NaN"),
        ("reduction", "tuned: the sum[0] is 0"),
        ("reduction --kernel=0 --type=float", "interleaved: the sum[0] is NaN"),
        ("scan", "look-back: output[0] is 4294967295"),
        ("histogram", "per-lane: counts[0] is 0"),
        ("transpose", "tuned: output[0] is NaN"),
        ("radixSortThrust", "the output does not have the input's records"),
        ("immaTensorCoreGemm", "C[0] is -1"),
        ("MC_EstimatePiP", "the recount[0] is 0"),
        ("MC_EstimatePiInlineQ --sims=1", "the recount[0] is 0, expected 1"),
    ] {
        let line = format!("{line} --quick");
        Machine::with_gpus("9.0x132")
            .run(&line)
            .exits(1)
            .complains(message)
            .prints("Result = FAIL");
    }
}

#[test]
fn each_name_of_the_pi_sample_selects_its_variant() {
    for (line, variant) in [
        ("", "InlineP"),
        ("P", "P"),
        ("Q", "Q"),
        ("InlineP", "InlineP"),
        ("InlineQ", "InlineQ"),
        ("P -variant=q", "Q"),
    ] {
        let report = Machine::with_gpus("9.0x132")
            .run(&format!("MC_EstimatePi{line} --quick --json"))
            .json();
        assert_eq!(report["variant"], variant);
    }
}

#[test]
fn json_is_one_object_with_the_fixed_keys() {
    let report =
        Machine::with_gpus("9.0x132").run("bandwidthTest --quick --dtod --json").exits(0).json();
    assert_eq!((&report["sample"], &report["result"]), (&"bandwidthTest".into(), &"PASS".into()));
    assert_eq!(report["device"], serde_json::json!({ "name": "Fake \"0\"", "kind": "gpu" }));
    // The fake's events are always 2 ms apart.
    assert_eq!(
        report["metrics"],
        serde_json::json!([{ "name": "D2D", "value": 1.0, "unit": "GB/s" }])
    );
    assert!(report.get("error").is_none());
}
