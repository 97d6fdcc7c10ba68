//! The TMA's copies. A block moves 2048 bytes at most, and each thread reports 16 of them.

use super::{CLUSTER_BARRIER, Forms, OWN, WAIT};
use crate::{forms::BLOCK, operands::CASES};
use cust::memory::DeviceBuffer;
use driver::sys::cuTensorMapEncodeTiled;

const BLOCKS: u64 = CASES as u64 / BLOCK as u64;
const TENSOR_BYTES: usize = 16 * CASES;

/// A data type, the sizes, the strides, a box, and the swizzle.
type Map = (u32, &'static [u64], &'static [u64], &'static [u32], u32);

/// Boxes of these overhang every edge.
const SOURCES: [Map; 7] = [
    (1, &[100, 37], &[208], &[24, 16], 0),
    (1, &[100, 37], &[208], &[16, 16], 1),
    (1, &[100, 37], &[208], &[32, 16], 2),
    (1, &[100, 37], &[208], &[64, 16], 3),
    (2, &[70], &[], &[64], 0),
    (0, &[90, 30, 3], &[96, 3072], &[128, 7, 2], 3),
    (4, &[99, 33, 2, 2, 2], &[16, 64, 1024, 4096], &[4, 8, 2, 2, 2], 0),
];

/// These have a matrix for each block, whose rows end inside a chunk of 16 bytes.
const TARGETS: [Map; 3] = [
    (2, &[27, 14, BLOCKS], &[128, 2048], &[32, 16, 1], 3),
    (3, &[28, 14, BLOCKS], &[128, 2048], &[16, 16, 1], 2),
    (7, &[28, 14, BLOCKS], &[128, 2048], &[32, 16, 1], 0),
];

/// What the maps describe. The `table` has the maps, and then the address of the targets' tensor.
pub struct Tensors {
    pub table: DeviceBuffer<u64>,
    _bytes: [DeviceBuffer<u8>; 2],
}

impl Tensors {
    pub fn new() -> sdk::Result<Self> {
        #[repr(C, align(64))]
        struct Words([u64; 16]);

        let numbers = Vec::from_iter((0..TENSOR_BYTES).map(|at| (at * 7 + at / 251) as u8));
        let bytes = [DeviceBuffer::from_slice(&numbers)?, DeviceBuffer::from_slice(&numbers)?];
        let [source, target] = bytes.each_ref().map(|it| it.as_device_ptr().as_raw());
        let mut table = Vec::new();
        let all =
            SOURCES.iter().map(|it| (it, source)).chain(TARGETS.iter().map(|it| (it, target)));
        for (&(data_type, sizes, strides, sides, swizzle), address) in all {
            let (mut words, strides) = (Words([0; 16]), [strides, &[0]].concat());
            // SAFETY: each list is as long as the map's dimensions need.
            let code = unsafe {
                cuTensorMapEncodeTiled(
                    &mut words.0,
                    data_type,
                    sizes.len() as u32,
                    address,
                    sizes.as_ptr(),
                    strides.as_ptr(),
                    sides.as_ptr(),
                    [1; 5].as_ptr(),
                    0,
                    swizzle,
                    0,
                    0,
                )
            };
            if code != driver::Code::SUCCESS {
                return Err(sdk::Error::new(format!("the map of {sizes:?} failed with {code:?}")));
            }
            table.extend(words.0);
        }
        table.push(target);
        Ok(Self { table: DeviceBuffer::from_slice(&table)?, _bytes: bytes })
    }
}

/// Sets `z` to the address of a map, and `block` to the block's number.
fn map(number: usize) -> String {
    format!(
        ".reg .b32 block, at, i, j; mov.u32 block, %ctaid.x; ld.param.u64 z, [textures]; add.u64 z, z, {};",
        128 * number
    )
}

pub fn add(forms: &mut Forms) {
    let signature = "b64 b64 <- b64 b64";
    // The box starts 128 bytes further on in each block, so the swizzle must go by the address.
    let shifted = "and.b32 at, block, 7; shl.b32 at, at, 7; add.u32 w, w, at; mov.u32 i, tiles; add.u32 at, at, i;";
    let ready = "st.shared.v2.b64 [w], {a, b}; @q mbarrier.init.shared.b64 [barriers], 1; fence.proxy.async;";
    let corner = "and.b32 i, block, 3; mad.lo.u32 i, i, 32, -16; shr.u32 j, block, 2; mad.lo.u32 j, j, 12, -5;";
    let (load, read) =
        ("shared::cluster.global.mbarrier::complete_tx::bytes", "ld.shared.v2.b64 {r, s}, [w];");
    let expect =
        |bytes: u32| format!("@q mbarrier.arrive.expect_tx.shared.b64 _, [barriers], {bytes};");
    for (number, (data_type, _, _, sides, swizzle)) in SOURCES.into_iter().enumerate() {
        let bytes = sides.iter().product::<u32>() * [1, 2, 4, 4, 8][data_type as usize];
        let text = format!(
            "{} {OWN} {shifted} {ready} bar.sync 0; {corner} prefetch.tensormap [z]; {}
            @q OP [at], [z, {{{}}}], [barriers]; {WAIT} {read}",
            map(number),
            expect(bytes),
            ["i", "j", "1", "0", "1"][..sides.len()].join(", "),
        );
        forms.one(
            &format!("swizzle {swizzle}: cp.async.bulk.tensor.{}d.{load}", sides.len()),
            signature,
            &text,
        );
    }
    // Each block loads a box for both, of 1024 bytes.
    let text = format!(
        ".reg .b16 both; mov.b16 both, 3; {} {OWN} {ready} {CLUSTER_BARRIER} {corner} {}
        mov.u32 at, %cluster_ctarank; mov.u32 x, tiles; mad.lo.u32 at, at, 1024, x;
        @q OP [at], [z, {{i, j}}], [barriers], both; {WAIT} {read} {CLUSTER_BARRIER}",
        map(2),
        expect(2048),
    );
    forms.one(&format!("cp.async.bulk.tensor.2d.{load}.multicast::cluster"), signature, &text);
    let text = format!(
        "{OWN} {ready} cvta.to.global.u64 z, cell; st.global.v2.b64 [z], {{b, a}}; fence.proxy.async; bar.sync 0; {}
        @q OP [tiles+48], [z], 1600, [barriers]; {WAIT} {read}",
        expect(1600),
    );
    forms.one(&format!("cp.async.bulk.{load}"), signature, &text);

    // No word is an infinity or a NaN, and some are subnormal.
    let tensor = format!(
        "ld.param.u64 y, [textures]; ld.u64 y, [y+{}]; mad.wide.u32 y, me, 16, y;
        and.b64 a, a, 0xbfffffff80ffffff; and.b64 b, b, 0xbfffffff80ffffff;",
        128 * (SOURCES.len() + TARGETS.len())
    );
    let store = |number: usize, copy: &str| {
        format!(
            "{} {OWN} {tensor} st.shared.v2.b64 [w], {{a, b}}; st.global.v2.b64 [y], {{b, a}}; fence.proxy.async; bar.sync 0;
            and.b32 i, block, 12; and.b32 j, block, 3; @q {copy}; cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;
            cp.async.bulk.wait_group 0; fence.proxy.async.global; bar.sync 0; ld.global.v2.b64 {{r, s}}, [y];",
            map(SOURCES.len() + number)
        )
    };
    forms.one(
        "cp.async.bulk.global.shared::cta.bulk_group",
        signature,
        &store(0, "OP [y+32], [tiles+16], 800"),
    );
    let tiled = "OP [z, {i, j, block}], [tiles]";
    for number in 0..TARGETS.len() {
        let name = format!("map {number}: cp.async.bulk.tensor.3d.global.shared::cta.bulk_group");
        forms.one(&name, signature, &store(number, tiled));
    }
    for (number, operations) in [(0, "add min max inc dec and or xor"), (1, "min max"), (2, "add")]
    {
        let parts = ["cp.reduce.async.bulk.tensor.3d.global.shared::cta", operations, "bulk_group"];
        forms.each(&format!("map {number}:"), &parts, signature, &store(number, tiled));
    }
}
