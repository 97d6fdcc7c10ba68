//! `run-all --mpi`: the ranks test every GPU of their machines, and rank 0 prints one table.

mod table;

use crate::{Options, Outcome, Scope};
use mpi::World;
use serde_json::{Value, json};
use std::{
    io::{self, IsTerminal},
    path::Path,
    process::ExitCode,
    time::Duration,
};
use table::Row;

pub fn run(
    folder: &Path,
    names: anyhow::Result<Vec<&str>>,
    options: &Options,
) -> anyhow::Result<ExitCode> {
    let mut world = match World::join() {
        Ok(world) => world,
        Err(error) => return end(error, options, mpi::launched_rank().unwrap_or(0) == 0),
    };
    world.extend_time_limit(Duration::from_secs(options.timeout));
    let names = names.map_err(|why| mpi::Error::Failed(format!("{why:#}")));
    let tested = names.and_then(|names| test(&world, folder, &names, options));
    let mut rows = match world.conclude(tested.as_ref().map(drop).map_err(Clone::clone)).and(tested)
    {
        Ok(rows) => rows,
        Err(error) if world.rank() == 0 => return end(error, options, true),
        Err(_) => return Ok(ExitCode::FAILURE),
    };
    // Small problems and the emulator say nothing of a GPU's speed.
    if !options.quick {
        table::mark_slow(&mut rows);
    }
    if world.rank() == 0 {
        crate::print(&if options.json {
            table::json(&rows).to_string()
        } else {
            table::text(&rows)
        })?;
    }
    Ok(if rows.iter().any(Row::has_failed) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Ends as a sample would.
fn end(error: mpi::Error, options: &Options, reports: bool) -> anyhow::Result<ExitCode> {
    let (label, result, code) = match error {
        mpi::Error::Waived(_) => ("note", "WAIVED", 2),
        mpi::Error::Failed(_) => ("error", "FAIL", 1),
    };
    eprintln!("{label}: {error}");
    let report = json!({ "result": result, "error": error.to_string() });
    if reports {
        crate::print(&if options.json {
            report.to_string()
        } else {
            format!("Result = {result}")
        })?;
    }
    Ok(ExitCode::from(code))
}

/// Gives every rank the value of each.
fn exchange(world: &World, own: Value) -> mpi::Result<Vec<Value>> {
    let lines = world.all_gather(format!("{own}\n").as_bytes())?;
    let values = serde_json::Deserializer::from_slice(&lines).into_iter().collect::<Result<_, _>>();
    values.map_err(|why| mpi::Error::Failed(format!("a rank's report cannot be read: {why}")))
}

fn test(world: &World, folder: &Path, names: &[&str], options: &Options) -> mpi::Result<Vec<Row>> {
    world.require_same(
        "samples or flags",
        (names, options.quick, options.sanitize, options.timeout),
    )?;
    // A cluster must not pass without its GPUs.
    let choice = options.device.as_deref().unwrap_or(if options.sanitize { "cpu" } else { "gpu" });
    let query = options.run(&folder.join(Scope::QUERY), Some(choice));
    let mut found = query.to_json(Scope::QUERY);
    found["result"] = if query.outcome == Outcome::Passed { "PASS" } else { "FAIL" }.into();
    let mut rows = assign(world.hosts(), exchange(world, found)?);

    // The ranks keep in step, so that none waits for longer than one sample may take.
    let of_rank = |rank| {
        Vec::from_iter(
            (0..rows.len()).filter(|&at| rows[at].rank == rank && rows[at].device.is_some()),
        )
    };
    let duties = Vec::from_iter((0..world.size()).map(of_rank));
    let shows_progress = world.rank() == 0 && !options.json && io::stderr().is_terminal();
    for name in names {
        if shows_progress {
            eprintln!("{name}");
        }
        for turn in 0..duties.iter().map(Vec::len).max().unwrap_or(0) {
            let own = duties[world.rank()].get(turn).and_then(|&at| rows[at].device.as_ref());
            let run = own
                .map(|device| options.run(&folder.join(name), Some(&device.flag())).to_json(name));
            for (duty, run) in duties.iter().zip(exchange(world, run.into())?) {
                duty.get(turn).into_iter().for_each(|&at| rows[at].runs.push(run.clone()));
            }
        }
    }
    Ok(rows)
}

/// One of a machine's devices, as a rank sees it.
#[derive(Clone)]
pub struct Device {
    pub index: u64,
    pub name: String,
    pub uuid: String,
    pub is_emulator: bool,
}

impl Device {
    fn flag(&self) -> String {
        format!("{}{}", if self.is_emulator { "cpu:" } else { "" }, self.index)
    }

    fn listed_in(query: &Value) -> Vec<Self> {
        let (report, text) =
            (&query["report"], |value: &Value| value.as_str().unwrap_or_default().into());
        let device = |it: &Value| Self {
            index: it["index"].as_u64().unwrap_or(0),
            name: text(&it["name"]),
            uuid: text(&it["uuid"]),
            is_emulator: report["device"]["kind"] == "emulator",
        };
        let listed = report["devices"].as_array().filter(|_| query["result"] == "PASS");
        listed.into_iter().flatten().map(device).collect()
    }
}

/// A row for each device, with the least busy of the ranks that see it, and one for each rank that sees none.
///
/// A scheduler may show each rank only its own GPU, always as device 0, so they are told apart by their UUIDs.
fn assign(hosts: &[String], queries: Vec<Value>) -> Vec<Row> {
    let seen = Vec::from_iter(queries.iter().map(Device::listed_in));
    let (mut rows, mut loads) = (Vec::<Row>::new(), vec![0; hosts.len()]);
    for (rank, host) in hosts.iter().enumerate() {
        // MIG's instances share a UUID, so one that repeats is counted as often as it does.
        for (at, device) in seen[rank].iter().enumerate() {
            let repeat = seen[rank][..at].iter().filter(|it| it.uuid == device.uuid).count();
            let is_it = |row: &&Row| {
                row.host == *host && row.device.as_ref().is_some_and(|it| it.uuid == device.uuid)
            };
            if rows.iter().filter(is_it).count() > repeat {
                continue;
            }
            let neighbours = (rank..hosts.len()).filter(|&other| hosts[other] == *host);
            let views = neighbours.filter_map(|other| {
                Some((other, seen[other].iter().filter(|it| it.uuid == device.uuid).nth(repeat)?))
            });
            let (tester, view) =
                views.min_by_key(|&(other, _)| loads[other]).unwrap_or((rank, device));
            loads[tester] += 1;
            rows.push(Row::new(tester, host, Some(view.clone())));
        }
        match seen[rank].first() {
            None => {
                rows.push(Row { runs: vec![queries[rank].clone()], ..Row::new(rank, host, None) })
            }
            // Each process has an emulator of its own, so no rank need be idle.
            Some(first) if first.is_emulator && loads[rank] == 0 => {
                rows.push(Row::new(rank, host, Some(first.clone())))
            }
            Some(_) => {}
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each rank is its host's letter and the UUIDs that it sees. Each row is `rank:index:uuid`.
    fn rows(ranks: &[&str]) -> String {
        let query = |rank: &&str| {
            let devices = rank[1..]
                .chars()
                .zip(0..)
                .map(|(uuid, index)| json!({ "index": index, "uuid": uuid }));
            json!({ "result": "PASS", "report": { "devices": Vec::from_iter(devices) } })
        };
        let hosts = Vec::from_iter(ranks.iter().map(|rank| rank[..1].to_owned()));
        let describe = |row: Row| match row.device {
            Some(Device { index, uuid, .. }) => format!("{}:{index}:{uuid}", row.rank),
            None => format!("{}:none", row.rank),
        };
        Vec::from_iter(assign(&hosts, ranks.iter().map(query).collect()).into_iter().map(describe))
            .join(" ")
    }

    #[test]
    fn every_gpu_is_tested_once() {
        assert_eq!(rows(&["Axy", "Bxy"]), "0:0:x 0:1:y 1:0:x 1:1:y");
        assert_eq!(rows(&["Axyz", "Axyz"]), "0:0:x 1:1:y 0:2:z");
        assert_eq!(rows(&["Ax", "Ax", "Ax"]), "0:0:x");
        assert_eq!(rows(&["Ax", "Ay", "B"]), "0:0:x 1:0:y 2:none");
        assert_eq!(rows(&["Axx", "Axx"]), "0:0:x 1:1:x");
    }
}
