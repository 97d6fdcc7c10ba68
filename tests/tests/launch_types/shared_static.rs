#![forbid(unsafe_code)]

// Shared memory has no initial value, so this could be read as an invalid `bool`.
#[support::address_space(shared)]
static FLAG: bool = false;

fn main() {
    let _ = FLAG;
}
