use std::sync::Mutex;
use support::{DeviceCell, Output, kernel, shared_cells};

#[kernel]
fn at_any_index(out: Output<f32>) {
    out[0] = 1.0;
}

#[kernel]
fn copied(out: Output<f32>) {
    let _ = out.clone();
}

// Not all bits are a `bool`, and a race or fresh shared memory may give any.
#[kernel]
fn not_plain_data() {
    let _ = shared_cells!([bool; 4]);
}

// Another block would take it for its own shared memory.
static LEAKED: Mutex<Option<&'static DeviceCell<u32>>> = Mutex::new(None);

fn main() {}
