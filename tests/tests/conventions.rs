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

/// The fake driver's launches do nothing, so each output is still poisoned.
#[test]
fn a_kernel_that_writes_nothing_fails_the_check() {
    for (line, message) in [
        ("vectorAdd", "sum[0] is NaN"),
        ("template", "output[0] is NaN"),
        ("matrixMul", "C[0] is NaN"),
        ("matrixMul --kernel=all", "naive: C[0] is NaN"),
        ("matrixMul --precision=double --compare-cpu", "C[0] is NaN"),
        ("reduction", "tuned: the sum[0] is -1"),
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
