//! Puts the emulator's profiles in a sample's report.

use crate::{Result, Sample};
use driver::{Counts, Profile};
use serde_json::{Value, json};

/// Calls `body`, and then reports the kernels that it has run, if the emulator was profiling.
pub(crate) fn reported(sample: &mut Sample, body: impl FnOnce(&mut Sample) -> Result) -> Result {
    let outcome = body(sample);
    if let Some(profiles) = driver::take_profiles() {
        profiles.iter().for_each(|profile| println!("\n{profile}"));
        if profiles.is_empty() {
            println!("Profile: no kernel has run to its end");
        }
        sample.detail("profile", Vec::from_iter(profiles.iter().map(kernel)));
    }
    outcome
}

fn kernel(profile: &Profile) -> Value {
    let lines = profile.lines.iter().map(|line| {
        let mut object = counts(&line.counts);
        (object["line"], object["advice"]) = (json!(line.place), json!(line.advice));
        object
    });
    let mut object = counts(&profile.total);
    (object["kernel"], object["launches"]) = (json!(profile.kernel), json!(profile.launches));
    (object["grid"], object["block"]) = (json!(profile.grid), json!(profile.block));
    object["lines"] = lines.collect();
    object
}

fn counts(counts: &Counts) -> Value {
    let Counts { global_loads, global_stores, shared, .. } = counts;
    json!({
        "instructions": counts.instructions,
        "active_lanes": counts.active_lanes(),
        "global_load_requests": global_loads.requests,
        "global_load_sectors": global_loads.actual,
        "global_load_sectors_ideal": global_loads.ideal,
        "global_store_requests": global_stores.requests,
        "global_store_sectors": global_stores.actual,
        "global_store_sectors_ideal": global_stores.ideal,
        "shared_requests": shared.requests,
        "shared_wavefronts": shared.actual,
        "shared_wavefronts_ideal": shared.ideal,
    })
}
