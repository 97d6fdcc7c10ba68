//! Describes the link between each two GPUs, and between each and the host.

use sdk::{Attribute, Sample, peer};
use serde_json::json;
use std::process::ExitCode;

/// Describes the links among this machine's GPUs.
#[derive(clap::Parser)]
struct Args {}

fn main() -> ExitCode {
    sdk::run(topology_query)
}

fn topology_query(_: Args, sample: &mut Sample) -> sdk::Result {
    let devices = sample.devices_to_describe()?;
    let word = |answer: bool| if answer { "yes" } else { "no" };

    // A link has a direction: one GPU may reach another that cannot reach it.
    let mut links = Vec::new();
    for from in &devices {
        for to in devices.iter().filter(|to| to.index != from.index) {
            let link = peer::link(from, to)?;
            println!("GPU{} <-> GPU{}:", from.index, to.index);
            println!("  * Access Supported: {}", word(link.can_access));
            if link.can_access {
                println!("  * Atomic Supported: {}", word(link.has_native_atomics));
                println!("  * Perf Rank: {}", link.performance_rank);
            }
            links.push(json!({
                "from": from.index, "to": to.index, "access": link.can_access, "atomics": link.has_native_atomics,
                "performance_rank": link.can_access.then_some(link.performance_rank),
            }));
        }
    }
    let mut host_links = Vec::new();
    for device in &devices {
        let atomics =
            device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)? != 0;
        println!("GPU{} <-> CPU:\n  * Atomic Supported: {}", device.index, word(atomics));
        host_links.push(json!({ "from": device.index, "name": device.name, "atomics": atomics }));
    }
    sample.detail("links", links);
    sample.detail("host_links", host_links);
    sample.metric("devices", devices.len() as f64, "count");
    Ok(())
}
