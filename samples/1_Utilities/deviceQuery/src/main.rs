//! Describes each GPU. It launches nothing, so it is the first test of a new machine.

mod properties;

use cust::{CudaApiVersion, sys};
use properties::Properties;
use sdk::{DeviceInfo, Sample};
use serde_json::json;
use std::{env, process::ExitCode};

/// Describes each GPU, or the one that --device=N names.
#[derive(clap::Parser)]
struct Args {
    /// Print one row for each device
    #[arg(long)]
    list: bool,
}

fn main() -> ExitCode {
    sdk::run(device_query)
}

fn device_query(args: Args, sample: &mut Sample) -> sdk::Result {
    let devices = sample.devices_to_describe()?;
    let version = CudaApiVersion::get()?;
    let version = format!("{}.{}", version.major(), version.minor());
    let described = devices.iter().map(|device| Properties::query(device, &version));
    let described = described.collect::<sdk::Result<Vec<_>>>()?;
    let peers = peer_access(&devices)?;

    let links = peers
        .iter()
        .map(|(from, to, can)| json!({ "from": from.index, "to": to.index, "access": can }));
    sample.detail("peer_access", links.collect::<Vec<_>>());
    sample
        .detail("devices", described.iter().map(|device| device.json.clone()).collect::<Vec<_>>());
    sample.detail("driver_version", version.as_str());
    sample.metric("devices", devices.len() as f64, "count");

    if args.list {
        println!("{}", Properties::TABLE_HEADING);
        described.iter().for_each(|device| println!("{}", device.table_row));
        return Ok(());
    }

    let count = cust::device::Device::num_devices()?;
    println!("{} Starting...\n\n CUDA Device Query (Driver API)\n", sdk::program_name());
    let kind = if devices[0].is_emulator { "emulated" } else { "CUDA Capable" };
    println!("Detected {count} {kind} device(s)");
    if let Some(visible) = env::var_os("CUDA_VISIBLE_DEVICES") {
        println!("CUDA_VISIBLE_DEVICES={}", visible.display());
    }
    for (device, properties) in devices.iter().zip(&described) {
        print!("\nDevice {}: \"{}\"\n{}", device.index, device.name, properties.text);
    }
    for (from, to, can) in peers {
        let answer = if can { "Yes" } else { "No" };
        println!(
            "> Peer access from {} (GPU{}) -> {} (GPU{}) : {answer}",
            from.name, from.index, to.name, to.index
        );
    }
    // There is no separate runtime library here: the driver is the runtime.
    println!(
        "\ndeviceQuery, CUDA Driver = CUDART, CUDA Driver Version = {version}, \
         CUDA Runtime Version = {version}, NumDevs = {count}"
    );
    Ok(())
}

/// For each ordered pair of devices, whether the first can read the second's memory directly.
fn peer_access(devices: &[DeviceInfo]) -> sdk::Result<Vec<(&DeviceInfo, &DeviceInfo, bool)>> {
    let mut pairs = Vec::new();
    for from in devices {
        for to in devices.iter().filter(|to| to.index != from.index) {
            let mut can = 0;
            // SAFETY: `can` is an out-parameter.
            sdk::raw(unsafe {
                sys::cuDeviceCanAccessPeer(&mut can, from.device.as_raw(), to.device.as_raw())
            })?;
            pairs.push((from, to, can != 0));
        }
    }
    Ok(pairs)
}
