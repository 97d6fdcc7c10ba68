//! What the variables say of the driver and its devices.

use std::env;

pub fn setting(variable: &str) -> Option<usize> {
    env::var(variable).ok().map(|text| text.parse().unwrap())
}

pub fn version() -> i32 {
    setting("FAKE_VERSION").unwrap_or(12_040) as i32
}

/// Each device's capability, major and minor, and its multiprocessors.
pub fn devices() -> Vec<[i32; 3]> {
    let list = env::var("FAKE_DEVICES").unwrap_or_else(|_| "9.0x132".into());
    let numbers =
        |device: &str| device.split(['.', 'x']).map(|it| it.parse().unwrap()).collect::<Vec<_>>();
    list.split_terminator(',').map(|device| numbers(device).try_into().unwrap()).collect()
}

/// Any other attribute is its own number, so that a test can tell which one a line shows. The
/// largest textures are that number of thousands, so that the samples' pictures fit.
pub fn attribute(number: i32, [major, minor, multiprocessors]: [i32; 3]) -> i32 {
    let chosen = env::var("FAKE_ATTRIBUTES").unwrap_or_default();
    if let Some(value) = chosen.split(',').find_map(|it| it.strip_prefix(&format!("{number}="))) {
        return value.parse().unwrap();
    }
    match number {
        _ if setting("FAKE_LACKS") == Some(number as usize) => 0,
        13 => 1_980_000,
        16 => multiprocessors,
        17 => setting("FAKE_WATCHDOG").unwrap_or(0) as i32,
        18 => setting("FAKE_INTEGRATED").unwrap_or(0) as i32,
        20 => 0,
        21..=26 => 1000 * number,
        36 => 2_619_000,
        37 => 5120,
        75 => major,
        76 => minor,
        87 => match (major, minor) {
            (6..=10, 0) => 2,
            (..=7, _) => 32,
            _ => 64,
        },
        97 => 99 * 1024,
        _ => number,
    }
}
