//! Races between launches and copies, in streams and in graphs.

use crate::{Mistake, Rig};
use cust::memory::DeviceBuffer;
use mistakes_kernels::{WORDS, streamed};
use sdk::{Graph, Pool, Result, StreamExt, check, kernel, launch};

/// The test puts the marked lines in place of these four.
pub const FILL: &str = "the write of `fill`";
pub const COPY: &str = "the read of `copy`";
pub const UPLOAD: &str = "the upload";
pub const DOWNLOAD: &str = "the download";
const EVENT: &str = "record an event after the work that must come first";

pub const ALL: &[Mistake] = &[
    Mistake { name: "read-after-write", report: &[FILL, COPY, EVENT], run: read_after_write },
    Mistake {
        name: "read-before-any-write",
        report: &[FILL, COPY, EVENT],
        run: read_before_any_write,
    },
    Mistake { name: "write-after-read", report: &[FILL, COPY, EVENT], run: write_after_read },
    Mistake { name: "write-after-write", report: &[FILL, EVENT], run: write_after_write },
    Mistake { name: "event-too-early", report: &[FILL, COPY], run: event_too_early },
    Mistake { name: "wait-before-record", report: &[FILL, COPY], run: wait_before_record },
    Mistake {
        name: "wrong-stream-waited-for",
        report: &[FILL, COPY],
        run: wrong_stream_waited_for,
    },
    Mistake {
        name: "non-blocking-stream",
        report: &[FILL, "device-to-host copy of 4096 bytes in the default stream"],
        run: non_blocking_stream,
    },
    Mistake {
        name: "plain-memset",
        report: &[COPY, "memset of 4096 bytes in the default stream"],
        run: plain_memset,
    },
    Mistake {
        name: "upload-in-another-stream",
        report: &[COPY, UPLOAD],
        run: upload_in_another_stream,
    },
    Mistake {
        name: "download-in-another-stream",
        report: &[FILL, DOWNLOAD],
        run: download_in_another_stream,
    },
    Mistake {
        name: "staging-buffer-reused",
        report: &[UPLOAD, DOWNLOAD],
        run: staging_buffer_reused,
    },
    Mistake {
        name: "freed-in-another-stream",
        report: &[FILL, "free"],
        run: freed_in_another_stream,
    },
    Mistake { name: "signal-too-early", report: &[FILL, COPY], run: signal_too_early },
    Mistake {
        name: "missing-edge",
        report: &[FILL, COPY, "branch 2 of a graph"],
        run: missing_edge,
    },
    Mistake {
        name: "forked-too-early",
        report: &[FILL, COPY, "branch 2 of a graph"],
        run: forked_too_early,
    },
];

fn read_after_write(rig: &Rig) -> Result {
    rig.fill(7, &rig.first)?;
    rig.fix(|| rig.order(&rig.first, &rig.second))?;
    rig.copy(&rig.second)?;
    rig.expect(7)
}

fn read_before_any_write(rig: &Rig) -> Result {
    // SAFETY: the first kernel is to write it.
    let fresh = unsafe { DeviceBuffer::uninitialized(WORDS) }?;
    rig.fill_at(fresh.as_device_ptr(), 7, &rig.first)?;
    rig.fix(|| rig.order(&rig.first, &rig.second))?;
    rig.copy_from(fresh.as_device_ptr(), &rig.second)?;
    rig.expect(7)
}

fn write_after_read(rig: &Rig) -> Result {
    rig.copy(&rig.first)?;
    rig.fix(|| rig.order(&rig.first, &rig.second))?;
    rig.fill(7, &rig.second)?;
    rig.expect(1)
}

fn write_after_write(rig: &Rig) -> Result {
    rig.fill_at(rig.result.as_device_ptr(), 7, &rig.first)?;
    rig.fix(|| Ok(rig.first.synchronize()?))?;
    rig.fill_at(rig.result.as_device_ptr(), 8, &rig.second)?;
    rig.expect(8)
}

fn event_too_early(rig: &Rig) -> Result {
    rig.event.record(&rig.first)?;
    rig.fill(7, &rig.first)?;
    rig.fix(|| Ok(rig.event.record(&rig.first)?))?;
    rig.second.wait_for(&rig.event)?;
    rig.copy(&rig.second)?;
    rig.expect(7)
}

/// A wait is for the event's latest record, and not for its next.
fn wait_before_record(rig: &Rig) -> Result {
    rig.second.wait_for(&rig.event)?;
    rig.fill(7, &rig.first)?;
    rig.event.record(&rig.first)?;
    rig.fix(|| rig.second.wait_for(&rig.event))?;
    rig.copy(&rig.second)?;
    rig.expect(7)
}

fn wrong_stream_waited_for(rig: &Rig) -> Result {
    rig.fill(7, &rig.first)?;
    if rig.is_fixed { &rig.first } else { &rig.second }.synchronize()?;
    rig.copy(&rig.second)?;
    rig.expect(7)
}

/// A synchronous copy waits only for blocking streams.
fn non_blocking_stream(rig: &Rig) -> Result {
    rig.fill(7, if rig.is_fixed { rig.gpu.stream() } else { &rig.first })?;
    let data = rig.data.as_host_vec()?;
    rig.gpu.synchronize()?;
    check::equal("data", &data, &[7; WORDS])
}

/// A memset of device memory is asynchronous, whatever its name.
fn plain_memset(rig: &Rig) -> Result {
    rig.data.index(..).set_32(7)?;
    rig.copy(if rig.is_fixed { rig.gpu.stream() } else { &rig.first })?;
    rig.expect(7)
}

fn upload_in_another_stream(rig: &Rig) -> Result {
    let input = rig.pinned(7)?;
    rig.upload(&input, &rig.first)?;
    rig.copy(if rig.is_fixed { &rig.first } else { &rig.second })?;
    rig.expect(7)
}

fn download_in_another_stream(rig: &Rig) -> Result {
    let mut output = rig.pinned(0)?;
    rig.fill(7, &rig.first)?;
    rig.fix(|| rig.order(&rig.first, &rig.second))?;
    rig.download(&mut output, &rig.second)?;
    rig.gpu.synchronize()?;
    check::equal("output", &output, &[7; WORDS])
}

fn staging_buffer_reused(rig: &Rig) -> Result {
    let (input, mut output) = (rig.pinned(7)?, rig.pinned(0)?);
    rig.download(&mut output, &rig.first)?;
    rig.fix(|| rig.order(&rig.first, &rig.second))?;
    rig.upload(&input, &rig.second)?;
    rig.gpu.synchronize()?;
    check::equal("output", &output, &[1; WORDS])
}

fn freed_in_another_stream(rig: &Rig) -> Result {
    let pool = Pool::of(rig.gpu)?;
    let scratch = pool.allocate::<u32>(WORDS, &rig.first)?;
    rig.order(&rig.first, &rig.second)?;
    rig.fill_at(scratch.as_device_ptr(), 7, &rig.second)?;
    rig.fix(|| {
        rig.copy_from(scratch.as_device_ptr(), &rig.second)?;
        rig.order(&rig.second, &rig.first)
    })?;
    drop(scratch);
    rig.expect(7)
}

/// A flag can order two streams as an event does.
fn signal_too_early(rig: &Rig) -> Result {
    let (flag, wait) =
        (DeviceBuffer::from_slice(&[0])?, kernel!(rig.module, streamed::await_signal)?);
    let (flag, second) = (flag.as_device_ptr(), &rig.second);
    rig.fix(|| rig.fill(7, &rig.first))?;
    rig.signal(flag, &rig.first)?;
    if !rig.is_fixed {
        rig.fill(7, &rig.first)?;
    }
    // SAFETY: the flag is only used atomically.
    unsafe { launch!(wait<<<1, 1, 0, second>>>(flag)) }?;
    second.synchronize()?;
    rig.copy(second)?;
    rig.expect(7)
}

fn missing_edge(rig: &Rig) -> Result {
    let (mut graph, stream) = (Graph::new()?, &rig.first);
    let fill = [graph.add(Graph::capture(stream, || rig.fill(7, stream))?, &[])?];
    graph.add(
        Graph::capture(stream, || rig.copy(stream))?,
        if rig.is_fixed { &fill } else { &[] },
    )?;
    graph.instantiate()?.launch(stream)?;
    rig.expect(7)
}

fn forked_too_early(rig: &Rig) -> Result {
    let graph = Graph::capture(&rig.first, || {
        rig.order(&rig.first, &rig.second)?;
        rig.fill(7, &rig.first)?;
        rig.fix(|| rig.order(&rig.first, &rig.second))?;
        rig.copy(&rig.second)?;
        rig.order(&rig.second, &rig.first)
    })?;
    graph.instantiate()?.launch(&rig.first)?;
    rig.expect(7)
}
