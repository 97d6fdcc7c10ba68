//! Builds a quadtree on the GPU, with a launch for each node that splits.
#![forbid(unsafe_code)]

use cdp_quadtree_kernels::{self as kernels, Point, THREADS};
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Builds a quadtree of random points.
#[derive(clap::Parser)]
struct Args {
    /// The number of points [default: 1024]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 26))]
    n: Option<u32>,
    /// A node with more points than this splits
    #[arg(long, default_value_t = 16, value_parser = sdk::count(1..=1usize << 26))]
    leaf: usize,
    /// Unless it is this many levels below the root
    #[arg(long, default_value_t = 8, value_parser = sdk::count(0..=8u32))]
    depth: u32,
}

fn main() -> ExitCode {
    sdk::run(cdp_quadtree)
}

fn cdp_quadtree(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit_arrays::<Point, _>("--n", args.n, sample.default_size(1024, 200), 2)?;
    println!("{gpu}\n");
    let coordinates =
        Vec::from_iter(sample.random(2 * n as usize, 0.0..1.0f32).iter().map(|it| it * it));
    let mut points: Vec<Point> = coordinates.as_chunks().0.into();
    let mut tree = vec![[0; 2]; (4usize.pow(args.depth + 1) - 1) / 3];
    tree[0] = [0, n];
    let (mut nodes, mut on_device, mut spare) =
        (gpu.upload(&tree)?, gpu.upload(&points)?, gpu.zeros(points.len())?);

    let module = module!(gpu, cdp_quadtree_kernels)?;
    let build = kernel!(module, kernels::build)?;
    let most_splits = (tree.len() / 4).min(points.len() / args.leaf * args.depth as usize);
    gpu.reserve_child_launches(most_splits)?;
    launch!(build<<<1, THREADS>>>(&mut nodes, &mut on_device, &mut spare, (0, args.leaf), ([0.0; 2], 1.0)))?;

    let leaves = reference(&mut tree, &mut points, args.leaf);
    println!("{n} points are in {} leaves", leaves.len());
    check::equal("nodes", &nodes.download()?, &tree)?;
    // Within a leaf they may be in any order.
    let mut sorted = on_device.download()?;
    for [start, end] in leaves {
        for points in [&mut sorted, &mut points] {
            points[start as usize..end as usize].sort_by_key(|point| point.map(f32::to_bits));
        }
    }
    check::equal("points", &sorted, &points)
}

/// Builds the tree level by level, from the bits of the coordinates. Returns the ranges of its leaves.
fn reference(tree: &mut [[u32; 2]], points: &mut [Point], leaf: usize) -> Vec<[u32; 2]> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(0, 1)]);
    while let Some((node, level)) = pending.pop() {
        let [start, end] = tree[node];
        let own = &mut points[start as usize..end as usize];
        if own.len() <= leaf || 4 * node + 1 >= tree.len() {
            leaves.push([start, end]);
            continue;
        }
        let bit = |coordinate: f32| (coordinate * (1 << level) as f32) as usize % 2;
        let quadrant = |&[x, y]: &Point| bit(x) + 2 * bit(y);
        own.sort_by_key(quadrant);
        for child in 0..4 {
            let edges =
                [child, child + 1].map(|edge| own.partition_point(|point| quadrant(point) < edge));
            tree[4 * node + 1 + child] = edges.map(|edge| start + edge as u32);
            pending.push((4 * node + 1 + child, level + 1));
        }
    }
    leaves
}
