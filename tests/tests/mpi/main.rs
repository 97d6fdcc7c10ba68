//! The same binaries under Open MPI and MPICH, on the emulator. The ranks talk through shared memory, and to their
//! launcher over loopback.

mod cluster;
mod failures;

use serde_json::{Value, json};
use std::{fs, process::Command};
use tests::{Ended, Machine};

/// Each launcher, under Debian's name for it.
const LAUNCHERS: [&str; 2] = [
    "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated \
     --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader",
    "mpirun.mpich -launcher fork -localhost 127.0.0.1 -iface lo -genv UCX_TLS self,sm",
];

fn machine() -> Machine {
    Machine::bare().env("CUDA_SAMPLES_LIBMPI", "").env("CUDA_SAMPLES_DEVICE", "cpu")
}

/// A job with a rank for each of the `lines`. One may start with `VARIABLE=value` words, for that rank alone.
fn job(machine: &Machine, launcher: &str, lines: &[&str]) -> Command {
    let mut words = launcher.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    for (rank, line) in lines.iter().enumerate() {
        let count = line.split(' ').take_while(|word| word.contains('=')).count();
        let own = machine.command(line.splitn(count + 1, ' ').last().unwrap());
        command
            .args((rank > 0).then_some(":"))
            .args(["-n", "1", "env"])
            .args(line.split(' ').take(count));
        command.arg(own.get_program()).args(own.get_args());
    }
    machine.prepare(&mut command).stdin(std::process::Stdio::null());
    command
}

fn run(machine: &Machine, launcher: &str, lines: &[&str]) -> Ended {
    Ended::of(&mut job(machine, launcher, lines))
}

fn metric(report: &Value, name: &str) -> Value {
    report["metrics"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["value"]
        .clone()
}

/// Calls `check` with the one report of `line`, under each launcher and with 1, 2 and 3 ranks.
fn on_every_size(machine: &Machine, line: &str, mut check: impl FnMut(Value)) {
    for (launcher, ranks) in LAUNCHERS.into_iter().flat_map(|it| [1, 2, 3].map(|ranks| (it, ranks)))
    {
        let ended =
            run(machine, launcher, &vec![&*format!("{line} --quick --sanitize --json"); ranks])
                .exits(0);
        assert_eq!((&ended.json()["ranks"], &*ended.stderr), (&ranks.into(), ""), "{launcher}");
        check(ended.json());
    }
}

#[test]
fn every_rank_has_a_device_and_the_average_is_one_with_mpi() {
    let mut averages = Vec::new();
    on_every_size(&machine().env("CUDA_SAMPLES_EMULATOR_DEVICES", "2"), "simpleMPI", |report| {
        assert_eq!(
            report["rank_devices"],
            json!([0, 1, 0][..report["ranks"].as_u64().unwrap() as usize])
        );
        averages.push(metric(&report, "average"));
    });
    // That of the square root from 1/4 to 1 is 7/9.
    assert!(
        averages
            .iter()
            .all(|it| *it == averages[0] && (it.as_f64().unwrap() - 7.0 / 9.0).abs() < 0.01)
    );
}

#[test]
fn the_count_of_points_is_that_of_one_process_with_mpi() {
    for line in ["MC_EstimatePi --sims=10007", "MC_EstimatePiQ --sims=4099 --precision=double"] {
        let alone = machine().run(&format!("{line} --quick --json")).exits(0).json();
        on_every_size(&machine(), &format!("{line} --mpi"), |report| {
            assert_eq!(report["hits"], alone["hits"])
        });
    }
}

#[test]
fn the_bodies_end_as_those_of_one_process_with_mpi() {
    let machine = machine();
    let (line, take) =
        (format!("nbody --i=3 --output={}", machine.path("end.npy").display()), || {
            fs::read(machine.path("end.npy"))
                .and_then(|bytes| fs::remove_file(machine.path("end.npy")).map(|()| bytes))
                .unwrap()
        });
    machine.run(&format!("{line} --quick")).exits(0);
    let alone = take();
    on_every_size(&machine, &format!("{line} --mpi"), |_| assert!(take() == alone));
}

#[test]
fn a_rank_may_have_no_work_and_only_one_is_heard_with_mpi() {
    let machine = machine().file("bodies.csv", "1,0,0,0,0,0,0\n1,1,0,0,0,0,0\n");
    let files = format!(
        "--input={} --output={}",
        machine.path("bodies.csv").display(),
        machine.path("film.gif").display()
    );
    for (line, launcher) in [
        "simpleMPI --mpi --n=1",
        "MC_EstimatePi -mpi --sims=1",
        &format!("nbody --mpi --i=2 {files}"),
    ]
    .iter()
    .zip(LAUNCHERS.iter().cycle())
    {
        let ended = run(&machine, launcher, &[&*format!("{line} --quick"); 3])
            .exits(0)
            .prints("3 rank(s) of ");
        assert_eq!(
            ["Result = ", "[Emulated", "Rank 2 on "].map(|text| ended.stdout.matches(text).count()),
            [1; 3]
        );
    }
    assert!(machine.path("film.gif").exists());
}

#[test]
fn ranks_that_lack_the_flag_get_one_note_with_mpi() {
    let ended = run(&machine(), LAUNCHERS[1], &["MC_EstimatePi --quick"; 2]).exits(0);
    assert_eq!(
        ended.stderr,
        "note: without --mpi, each of the 2 ranks does all the work by itself\n"
    );
}

#[test]
fn they_are_waived_where_there_is_none() {
    for line in ["simpleMPI", "MC_EstimatePi --mpi", "nbody --mpi"] {
        let ended = Machine::bare().run(line).exits(2).prints("Result = WAIVED");
        ended.complains("apt install openmpi-bin").complains("apt install mpich");
    }
    let under_hydra = Machine::bare().env("PMI_SIZE", "2").env("MPI_LOCALRANKID", "0");
    assert!(
        !under_hydra
            .run("simpleMPI")
            .exits(2)
            .complains("apt install mpich")
            .stderr
            .contains("Open MPI")
    );
    Machine::bare().run("nbody --mpi --cpu").exits(1).complains("cannot be used with");
    let machine = cluster::with_archive(Machine::bare(), &[]);
    let ended = machine.run(&format!("{} --mpi --json", machine.path("run-all").display()));
    assert_eq!(ended.exits(2).json()["result"], "WAIVED");
}
