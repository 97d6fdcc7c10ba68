//! One rank's failure ends the job.

use crate::{LAUNCHERS, job, machine, run};
use std::{
    fs,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};
use tests::Machine;

const LIMIT: Duration = Duration::from_secs(30);
const ENDLESS: &str = "nbody --mpi --quick --i=1e9";

#[test]
fn rank_0_reports_anothers_error_with_mpi() {
    for launcher in LAUNCHERS {
        for (line, odd_one, complaint) in [
            (
                "simpleMPI",
                "CUDA_SAMPLES_EMULATOR_SPOIL=square_roots simpleMPI",
                "roots has 1 wrong value",
            ),
            ("nbody --mpi", "nbody --mpi --device=gpu", "no NVIDIA GPU"),
            ("MC_EstimatePi --mpi", "MC_EstimatePi --mpi --sims=0", "--sims"),
        ] {
            let lines = [line, odd_one, line].map(|it| format!("{it} --quick --json"));
            let ended = run(&machine(), launcher, &lines.each_ref().map(|it| &**it)).exits(1);
            let error = ended.json()["error"].as_str().unwrap().to_owned();
            assert!(error.starts_with("rank 1 on ") && error.contains(complaint), "{error}");
            assert_eq!(ended.stderr.matches("error: ").count(), 1, "{ended:?}");
        }
        let ended = run(&machine(), launcher, &["simpleMPI --m=1"; 3])
            .exits(1)
            .complains("error: unknown flag");
        assert_eq!(
            (ended.stderr.matches("error: ").count(), &*ended.stdout),
            (1, "Result = FAIL\n")
        );
    }
}

#[test]
fn ranks_with_different_flags_fail_with_mpi() {
    let lines = [
        "nbody --mpi --quick --device cpu",
        "nbody --mpi --quick -device=cpu:0",
        "nbody --mpi --quick --fp64",
    ];
    for launcher in LAUNCHERS {
        run(&machine(), launcher, &lines)
            .exits(1)
            .complains("error: ranks 0 and 2 have different programs or flags");
    }
}

#[test]
fn ranks_that_lack_the_library_give_one_report_and_no_hang_with_mpi() {
    let (line, lacking) =
        ("simpleMPI --quick --json", "CUDA_SAMPLES_LIBMPI=/absent simpleMPI --quick --json");
    for launcher in LAUNCHERS {
        assert_eq!(run(&machine(), launcher, &[lacking; 3]).exits(2).json()["result"], "WAIVED");
        let ended =
            run(&machine().env("CUDA_SAMPLES_MPI_TIME_LIMIT", "4"), launcher, &[line, lacking]);
        assert_ne!(ended.complains("no MPI library was found").code, Some(0));
    }
}

#[test]
fn one_process_needs_no_launcher_and_no_ssh_with_mpi() {
    machine()
        .env("PATH", "/absent")
        .run("simpleMPI --quick")
        .exits(0)
        .prints("1 rank(s) of Open MPI");
}

#[test]
fn the_other_familys_library_is_noticed_with_mpi() {
    let machine = machine().env("CUDA_SAMPLES_LIBMPI", "libmpich.so.12").env("UCX_TLS", "self,sm");
    run(&machine, LAUNCHERS[0], &["simpleMPI --quick"; 2])
        .exits(1)
        .complains("started 2 ranks, but MPICH");
}

/// The processes that have this in their environment, and are running nbody.
fn ranks_with(mark: &str) -> Vec<String> {
    let has = |pid: &str, file, text: &str| {
        fs::read(format!("/proc/{pid}/{file}"))
            .is_ok_and(|it| String::from_utf8_lossy(&it).contains(text))
    };
    let all = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|it| it.file_name().to_string_lossy().into_owned());
    all.filter(|pid| has(pid, "comm", "nbody") && has(pid, "environ", mark)).collect()
}

/// Runs a job that would go on for ever, and sends its last rank a signal once all are at work.
fn ends_after(signal: &str, machine: &Machine, launcher: &str) -> String {
    let (log, mark) = (machine.path("log"), format!("MARK={}", machine.path("").display()));
    let (file, lines) =
        (fs::File::create(&log).unwrap(), [1, 1, 2].map(|it| format!("{mark}{it} {ENDLESS}")));
    let mut command = job(machine, launcher, &lines.each_ref().map(|it| &**it));
    let mut launched =
        command.stdout(Stdio::from(file.try_clone().unwrap())).stderr(file).spawn().unwrap();
    let eventually = |limit, what: &str, is_so: &mut dyn FnMut() -> bool| {
        let began = Instant::now();
        while !is_so() {
            if began.elapsed() > limit {
                Command::new("sh")
                    .args(["-c", "kill -KILL $@", "-"])
                    .args(ranks_with(&mark))
                    .status()
                    .unwrap();
                panic!("{what} under {launcher}:\n{}", fs::read_to_string(&log).unwrap());
            }
            sleep(Duration::from_millis(20));
        }
    };
    eventually(4 * LIMIT, "it has not started", &mut || {
        fs::read_to_string(&log).unwrap().contains("Compared with")
    });
    let mut kill = Command::new("sh");
    assert!(
        kill.args(["-c", "kill -$0 $1", signal])
            .args(ranks_with(&format!("{mark}2")))
            .status()
            .unwrap()
            .success()
    );
    eventually(LIMIT, "it has not ended", &mut || {
        launched.try_wait().unwrap().is_some() && ranks_with(&mark).is_empty()
    });
    assert!(!launched.wait().unwrap().success());
    fs::read_to_string(log).unwrap()
}

#[test]
fn a_killed_rank_ends_the_job_with_mpi() {
    for launcher in LAUNCHERS {
        assert!(!ends_after("KILL", &machine(), launcher).contains("Result = PASS"));
    }
}

#[test]
fn a_rank_that_stops_answering_ends_the_job_with_mpi() {
    for launcher in LAUNCHERS {
        let printed =
            ends_after("STOP", &machine().env("CUDA_SAMPLES_MPI_TIME_LIMIT", "8"), launcher);
        assert!(printed.contains("has waited 8 s for the others"), "{printed}");
    }
}

#[test]
fn a_failed_rank_does_not_wait_for_busy_ones_with_mpi() {
    let lines = [
        "MC_EstimatePi --mpi --sims=1e12",
        "CUDA_SAMPLES_EMULATOR_TIME_LIMIT=0.001 MC_EstimatePi --mpi --sims=1e12",
    ];
    let ended = run(&machine().env("RAYON_NUM_THREADS", "1"), LAUNCHERS[1], &lines);
    assert_ne!(ended.complains("error: rank 1 on ").complains("LAUNCH_TIMEOUT").code, Some(0));
}
