//! The emulator as each of its cards.

use tests::Machine;

fn card(name: &str) -> Machine {
    Machine::bare().env("CUDA_SAMPLES_EMULATOR_CARD", name)
}

/// The first word after a label of deviceQuery's.
fn queried(machine: &Machine, label: &str) -> String {
    let printed = machine.run("deviceQuery --device=cpu").exits(0).stdout;
    let (_, rest) = printed.split_once(label).unwrap_or_else(|| panic!("{label}: {printed}"));
    rest.split_whitespace().next().unwrap().into()
}

#[test]
fn each_card_has_its_limits() {
    for (name, expected) in [
        ("sm_75", ["7.5", "1024", "65536", "No"]),
        ("", ["8.0", "2048", "167936", "No"]),
        ("sm_86", ["8.6", "1536", "102400", "No"]),
        ("sm_87", ["8.7", "1536", "167936", "Yes"]),
        ("sm_89", ["8.9", "1536", "102400", "No"]),
        ("sm_90", ["9.0", "2048", "233472", "No"]),
        ("SM_120", ["12.0", "1536", "102400", "No"]),
    ] {
        let labels = [
            "Major/Minor version number:",
            "Maximum number of threads per multiprocessor:",
            "Total shared memory per multiprocessor:",
            "Integrated GPU sharing Host Memory:",
        ];
        assert_eq!(labels.map(|label| queried(&card(name), label)), expected, "{name}");
    }
}

#[test]
fn its_memory_and_its_multiprocessors_can_be_set() {
    let small = card("sm_75")
        .env("CUDA_SAMPLES_EMULATOR_MEMORY", "8")
        .env("CUDA_SAMPLES_EMULATOR_MULTIPROCESSORS", "40");
    assert_eq!(queried(&small, "Total amount of global memory:"), "8");
    small.run("deviceQuery --device=cpu").prints("(040) Multiprocessors");
    small.run("transpose --device=cpu --dimX=2048 --dimY=2048").exits(1).complains("memory");
    small.run("conjugateGradientMultiBlockCG --device=cpu --quick").exits(0);
}

#[test]
fn a_wrong_setting_is_refused_with_the_right_ones() {
    let refusal = |machine: Machine| machine.run("vectorAdd --device=cpu").exits(1);
    refusal(card("T4")).complains("CARD is \"T4\": expected one of sm_75, sm_80, sm_86");
    refusal(card("").env("CUDA_SAMPLES_EMULATOR_MEMORY", "8G")).complains("a whole number");
    refusal(card("").env("CUDA_SAMPLES_EMULATOR_MULTIPROCESSORS", "0")).complains("from 1 to 256");
}

#[test]
fn only_sm_90_runs_hoppers_code() {
    let line = "cudaTensorCoreGemm --device=cpu --quick --kernel=hopper";
    card("sm_90").env("CUDA_SAMPLES_EMULATOR_MULTIPROCESSORS", "1").run(line).exits(0);
    card("sm_120").run(line).exits(2).complains("CUDA_SAMPLES_EMULATOR_CARD=sm_90");
}
