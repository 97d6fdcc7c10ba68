//! Fits each kernel's `min_blocks` to the card that a module is loaded on.
//!
//! The bound caps a thread's registers so that this many blocks fit on a multiprocessor. One PTX serves
//! every card, but a smaller card may lack the threads or the shared memory for that many. The cap
//! would then cost registers, and may cause spills, for no gain in occupancy.

use crate::{DeviceInfo, Result};
use driver::sys::CUdevice_attribute as Attribute;
use std::{borrow::Cow, collections::HashSet};

const MIN_BLOCKS: &str = "\n.minnctapersm ";

/// What a multiprocessor has for its blocks.
#[derive(Clone, Copy)]
struct Room {
    threads: usize,
    shared_bytes: usize,
}

/// The module, with no kernel asking for more blocks than the device can hold.
pub fn fitted<'a>(ptx: &'a str, device: &DeviceInfo) -> Result<Cow<'a, str>> {
    if !ptx.contains(MIN_BLOCKS) {
        return Ok(ptx.into());
    }
    let threads = Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR;
    let shared_bytes = Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR;
    let room = Room {
        threads: device.read(threads)? as usize,
        shared_bytes: device.read(shared_bytes)? as usize,
    };
    Ok(fit(ptx, room).into())
}

fn fit(ptx: &str, room: Room) -> String {
    let arrays: Vec<_> = ptx.lines().filter_map(shared_array).collect();
    let fit_function = |function: &str| {
        let (heading, rest) = function.split_once(MIN_BLOCKS)?;
        let (blocks, body) = rest.split_once('\n')?;
        let (_, block) = heading.split_once("\n.maxntid ").or(heading.split_once("\n.reqntid "))?;
        let sides = block.lines().next()?.split(',').map(|side| side.trim().parse::<usize>().ok());
        let threads = sides.product::<Option<usize>>()?;
        // An opcode stays one word, or `ld.shared` would count as a use of an array named `shared`.
        let words: HashSet<&str> =
            body.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)).collect();
        let used = arrays.iter().filter(|(name, _)| words.contains(name));
        let shared_bytes: usize = used.map(|(_, bytes)| bytes).sum();
        let most = room.threads.checked_div(threads)?.min(room.shared_bytes / shared_bytes.max(1));
        let blocks = most.min(blocks.parse().ok()?).max(1);
        Some(format!("{heading}{MIN_BLOCKS}{blocks}\n{body}"))
    };
    let functions = ptx.split_inclusive("\n}\n");
    functions.map(|function| fit_function(function).unwrap_or_else(|| function.into())).collect()
}

/// The name and the size in a line such as `.shared .align 16 .b8 tile[4096];`.
fn shared_array(line: &str) -> Option<(&str, usize)> {
    let (_, array) = line.trim_start().strip_prefix(".shared ")?.split_once(".b8 ")?;
    let (name, bytes) = array.strip_suffix("];")?.split_once('[')?;
    Some((name, bytes.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module([wide, roomy]: [usize; 2]) -> String {
        format!(
            ".shared .align 16 .b8 tile[30000];\n.shared .align 16 .b8 shared[60000];\n\
             .visible .entry wide()\n.maxntid 1024\n.minnctapersm {wide}\n{{\n\tret;\n}}\n\
             .visible .entry plain()\n{{\n\tmov.b64 %rd1, shared;\n}}\n\
             .visible .entry roomy()\n.reqntid 32, 8, 1\n.minnctapersm {roomy}\n{{\n\
             \t.shared .align 4 .b8 own[10000];\n\tld.shared.b32 %r1, [tile+4];\n}}\n"
        )
    }

    #[test]
    fn a_bound_falls_to_what_the_threads_and_the_shared_memory_allow() {
        for (threads, kib, blocks) in [(1024, 64, [1, 1]), (1536, 100, [1, 2]), (2048, 228, [2, 4])]
        {
            let room = Room { threads, shared_bytes: kib << 10 };
            assert_eq!(fit(&module([2, 4]), room), module(blocks));
        }
    }
}
