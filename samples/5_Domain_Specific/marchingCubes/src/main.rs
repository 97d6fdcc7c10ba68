//! Makes a mesh of the surface where a volume has one density.

mod cases;
mod mesh;
mod verify;

use display::WindowFlag;
use marching_cubes_kernels::{self as kernels, Lattice};
use mesh::Mesh;
use picture::{Output, volume::Source};
use primitives::{Primitives, Queue, op};
use sdk::{Sample, StoredResult, kernel, launch, module};
use std::{path::PathBuf, process::ExitCode};

const THREADS: usize = 128;
/// Five triangles for each must have 32-bit numbers.
const MAX_VOXELS: usize = 1 << 29;

/// Makes a triangle mesh of an isosurface.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    source: Source,
    /// The same as a --size of 2 to this power
    #[arg(long, conflicts_with = "size", value_parser = sdk::count(0..=9u32))]
    grid: Option<u32>,
    /// The least density that is inside
    #[arg(long, default_value_t = 110, value_parser = sdk::count(1..=255u8))]
    iso: u8,
    /// Write the mesh to this .obj or .stl file, or a view of it to a .png, .jpg, .bmp, .pgm or .ppm file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    window: WindowFlag,
    /// Which of its arrays the SDK compares with --file
    #[arg(long, hide = true)]
    dump: Option<u8>,
    #[command(flatten)]
    stored: StoredResult,
}

fn main() -> ExitCode {
    sdk::run(marching_cubes)
}

fn marching_cubes(mut args: Args, sample: &mut Sample) -> sdk::Result {
    args.stored.pass_over();
    let (view, file) = Output::or_other(args.output.as_deref(), &["obj", "stl"])?;
    file.zip(args.source.volume.as_deref())
        .map_or(Ok(()), |(file, input)| file.require_distinct("--volume", input))?;
    args.source.size = args.source.size.or(args.grid.map(|bits| 1 << bits));
    let gpu = sample.open_device()?;
    let (volume, window) =
        (args.source.read(&gpu, &view, MAX_VOXELS, 22)?, args.window.open(mesh::SIZE)?);
    let lattice = Lattice { sides: volume.sides.map(|side| side as u32), iso: args.iso };
    let (points, [x, y, z]) = (lattice.points(), volume.sides);
    println!("{gpu}\n\nVolume: {x} x {y} x {z}; density {} and above is inside", args.iso);

    let (module, primitives) = (module!(gpu, marching_cubes_kernels)?, Primitives::load(&gpu)?);
    let (count, generate) = (kernel!(module, kernels::count)?, kernel!(module, kernels::generate)?);
    let (voxels, cases, mut queue) =
        (gpu.upload(&volume.voxels)?, gpu.upload(&cases::all())?, Queue::new(&primitives)?);
    let (mut counts, mut offsets, blocks) =
        (gpu.zeros(points)?, gpu.zeros(points)?, points.div_ceil(THREADS));
    let counting = gpu.time(|| {
        launch!(count<<<blocks, THREADS>>>(&voxels, lattice, &cases, &mut counts))?;
        queue.exclusive_scan(&counts, op::Sum, &mut offsets)
    })?;
    verify::vertex_offsets(&volume, args.iso, &offsets.download()?)?;

    // The last point has nothing, so its offsets are the totals.
    let totals = offsets.slice(points - 1..).download()?[0];
    let (vertex_count, triangle_count) = (totals as u32 as usize, (totals >> 32) as usize);
    let bytes = 12 * (vertex_count + triangle_count) as u128;
    gpu.require_memory("--volume and --iso", bytes, 4 * bytes)?;
    let (mut vertices, mut triangles) = (gpu.zeros(vertex_count)?, gpu.zeros(triangle_count)?);
    let generating = gpu.time(|| launch!(generate<<<blocks, THREADS>>>(&voxels, lattice, &cases, &offsets, &mut vertices, &mut triangles)))?;
    println!(
        "{vertex_count} vertices and {triangle_count} triangles in {:.4} ms",
        sample.milliseconds("time", counting + generating)
    );
    let mesh = Mesh { vertices: vertices.download()?, triangles: triangles.download()? };
    println!("The mesh is closed, and holds {:.1} voxels", verify::mesh(&mesh, &volume, args.iso)?);

    if vertex_count == 0 {
        eprintln!("note: no voxel is as dense as --iso, so the mesh is empty");
    }

    let orbit = match window {
        Some(window) => window.orbit(mesh::ORBIT, |orbit| Ok(mesh.draw(volume.sides, orbit)))?,
        None => mesh::ORBIT,
    };
    match file {
        Some(file) if file.extension() == "obj" => file.write(|to| mesh.write_obj(to)),
        Some(file) => file.write(|to| mesh.write_stl(to)),
        None if view.is_wanted() => view.write(&mesh.draw(volume.sides, orbit)),
        None => Ok(()),
    }
}
