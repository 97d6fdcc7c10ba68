//! Races between the host and work that it has not waited for.

use crate::{
    Mistake, Rig,
    streams::{COPY, DOWNLOAD, FILL, UPLOAD},
};
use mistakes_kernels::WORDS;
use sdk::{Result, StreamExt, check};
use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU32, Ordering::Acquire},
};

const WAIT: &str = "before the host uses the memory";

pub const ALL: &[Mistake] = &[
    Mistake { name: "read-before-download", report: &[DOWNLOAD, WAIT], run: read_before_download },
    Mistake { name: "write-before-upload", report: &[UPLOAD, WAIT], run: write_before_upload },
    Mistake { name: "zero-copy-read", report: &[FILL, WAIT], run: zero_copy_read },
    Mistake { name: "zero-copy-write", report: &[COPY, WAIT], run: zero_copy_write },
    Mistake { name: "no-signal-to-the-host", report: &[FILL, WAIT], run: no_signal },
    Mistake { name: "earlier-event", report: &[DOWNLOAD, WAIT], run: earlier_event },
    Mistake {
        name: "callback-in-another-stream",
        report: &[UPLOAD, WAIT],
        run: callback_in_another_stream,
    },
];

fn read_before_download(rig: &Rig) -> Result {
    let mut output = rig.pinned(0)?;
    rig.download(&mut output, &rig.first)?;
    rig.fix(|| Ok(rig.first.synchronize()?))?;
    // It never waits afterwards.
    check::equal("output", &output, &[1; WORDS]) // mistake: read-before-download
}

fn write_before_upload(rig: &Rig) -> Result {
    let mut input = rig.pinned(7)?;
    rig.upload(&input, &rig.first)?;
    rig.event.record(&rig.first)?;
    rig.copy(&rig.first)?;
    rig.fix(|| Ok(rig.event.synchronize()?))?;
    input.fill(8); // mistake: write-before-upload
    rig.expect(7)
}

fn zero_copy_read(rig: &Rig) -> Result {
    let output = rig.pinned(0)?;
    rig.fill_at(output.as_device_ptr(), 7, &rig.first)?;
    while rig.is_fixed && !rig.first.is_finished()? {}
    let last = output[WORDS - 1]; // mistake: zero-copy-read
    rig.gpu.synchronize()?;
    check::equal("the last", &[last], &[7])
}

/// Its twin writes a part that the kernel leaves alone.
fn zero_copy_write(rig: &Rig) -> Result {
    let mut input = sdk::Mapped::new(rig.gpu, vec![7; 2 * WORDS], true)?;
    rig.copy_from(input.as_device_ptr(), &rig.first)?;
    for i in if rig.is_fixed { WORDS } else { WORDS - 1 }..input.len() {
        input[i] = 8; // mistake: zero-copy-write
    }
    rig.expect(7)
}

fn no_signal(rig: &Rig) -> Result {
    let (output, mut flag) = (rig.pinned(0)?, rig.pinned(0)?);
    rig.fill_at(output.as_device_ptr(), 7, &rig.first)?;
    rig.fix(|| rig.signal(flag.as_device_ptr(), &rig.first))?;
    // SAFETY: the flag is only used atomically.
    while rig.is_fixed && unsafe { AtomicU32::from_ptr(flag.as_mut_ptr()) }.load(Acquire) == 0 {
        // Calls about another stream do not starve this one.
        rig.second.synchronize()?;
    }
    check::equal("output", &output, &[7; WORDS]) // mistake: no-signal-to-the-host
}

fn earlier_event(rig: &Rig) -> Result {
    let mut output = rig.pinned(0)?;
    rig.fill(7, &rig.first)?;
    rig.event.record(&rig.first)?;
    rig.download(&mut output, &rig.first)?;
    rig.fix(|| Ok(rig.event.record(&rig.first)?))?;
    rig.event.synchronize()?;
    check::equal("output", &output, &[7; WORDS]) // mistake: earlier-event
}

fn callback_in_another_stream(rig: &Rig) -> Result {
    /// The callback never holds the last reference, so it frees nothing.
    struct Input(Arc<Mutex<sdk::Mapped<u32>>>);
    // SAFETY: the memory is the process's, and the mutex guards it.
    unsafe impl Send for Input {}
    impl Input {
        fn prepare(self) {
            self.0.lock().unwrap().fill(7); // mistake: callback-in-another-stream
        }
    }

    #[allow(clippy::arc_with_non_send_sync)]
    let input = Arc::new(Mutex::new(rig.pinned(0)?));
    let shared = Input(input.clone());
    let held = input.lock().unwrap();
    if rig.is_fixed { &rig.first } else { &rig.second }.then_call(|| shared.prepare())?;
    rig.upload(&held, &rig.first)?;
    drop(held);
    rig.copy(&rig.first)?;
    rig.expect(7)
}
