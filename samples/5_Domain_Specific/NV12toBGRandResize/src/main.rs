//! Converts a batch of NV12 video frames to smaller planes of blue, green and red.

mod reference;
mod video;

use nv12_to_bgr_kernels::{self as kernels, Size};
use picture::{BLOCK, Cost, Output, Picture};
use sdk::{Sample, check, kernel, launch, module};
use std::{path::PathBuf, process::ExitCode};
use video::{SIDE, Source};

/// Converts video frames from NV12 to planar BGR, and resizes them.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    source: Source,
    /// The width of the result [default: 640]
    #[arg(long = "dst_width", value_parser = sdk::count(SIDE))]
    to_width: Option<usize>,
    /// The height of the result [default: 480]
    #[arg(long = "dst_height", value_parser = sdk::count(SIDE))]
    to_height: Option<usize>,
    /// Write the batch to this .npy file, or its first frame to a .png, .jpg, .bmp, .pgm or .ppm file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn main() -> ExitCode {
    sdk::run(convert_and_resize)
}

fn convert_and_resize(args: Args, sample: &mut Sample) -> sdk::Result {
    let (output, tensor) = Output::or_other(args.output.as_deref(), &["npy"])?;
    let gpu = sample.open_device()?;
    let default = || sample.default_size([640, 480], [40, 30]);
    let [width, height] = gpu.fit(
        "--dst_width and --dst_height",
        [args.to_width, args.to_height],
        default,
        |[w, h]| (48 * w * h, 24 * w * h),
    )?;
    let to = Size { width, height };
    let video = args.source.read(&gpu, sample, to, args.output.as_deref())?;
    let (from, batch, len) = (video.size, video.batch(), 3 * to.pixels() * video.batch());
    println!("{gpu}\n\n{batch} frame(s) of {} x {} to {width} x {height}", from.width, from.height);

    let module = module!(gpu, nv12_to_bgr_kernels)?;
    let (convert, resize) = (kernel!(module, kernels::convert)?, kernel!(module, kernels::resize)?);
    let (frames, (across, down)) = (gpu.upload(&video.bytes)?, picture::grid(width, height));
    let (mut planes, mut outputs) = (check::poisoned(3 * from.pixels())?, check::poisoned(len)?);
    let apart = gpu.time(|| {
        (0..batch).try_for_each(|frame| {
            launch!(convert<<<picture::grid(from.width, from.height), BLOCK>>>(&frames, frame, from, &mut planes))?;
            launch!(resize<<<(across, down), BLOCK>>>(&planes, from, frame, to, &mut outputs))
        })
    })?;
    video.check("in two kernels", to, &outputs.as_host_vec()?)?;
    // Shrinking skips some pixels, so the conversion is checked by itself too.
    video.last_frame().check("converted", from, &planes.as_host_vec()?)?;

    check::poison(&mut outputs)?;
    let fused = kernel!(module, kernels::fused)?;
    let together = gpu.time(
        || launch!(fused<<<(across, down, batch), BLOCK>>>(&frames, from, to, &mut outputs)),
    )?;
    let values = outputs.as_host_vec()?;
    video.check("fused", to, &values)?;
    for (name, time) in [("two kernels", apart), ("fused", together)] {
        println!("{name:>11}: {:.4} ms a frame", sample.milliseconds(name, time / batch as u32));
    }
    let needed = video.bytes.len().min(6 * to.pixels() * batch);
    Cost { bytes: needed + 4 * len, flops: 20.0 * len as f64 }.report(&gpu, together, sample)?;

    arrays::Output::from(tensor.map(|it| it.path.to_owned()))
        .write(&[batch, 3, height, width], &values)?;
    let rgb = values[..3 * to.pixels()].rchunks(to.pixels()).flatten();
    output.write(&Picture::new(width, height, rgb.copied().collect()))
}
