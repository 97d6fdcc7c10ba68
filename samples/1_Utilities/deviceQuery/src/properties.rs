//! Asks the driver about one device, and words the answers as the SDK does.

use cust::sys;
use sdk::{Attribute, Attribute::*, DeviceInfo};
use serde_json::{Value, json};
use std::fmt::{Display, Write};

/// A line of the report: its label, its key in the JSON, the attributes that it shows, and how.
type Line = (&'static str, &'static str, &'static [Attribute], Wording);

enum Wording {
    /// Each `{}` takes the next attribute.
    Numbers(&'static str),
    /// The words for "not zero" and for "zero".
    Either(&'static str, &'static str),
}
use Wording::{Either, Numbers};

const NUMBER: Wording = Numbers("{}");
const BYTES: Wording = Numbers("{} bytes");
const TRIPLE: Wording = Numbers("({}, {}, {})");
const YES_NO: Wording = Either("Yes", "No");

#[rustfmt::skip]
const LIMITS: &[Line] = &[
    ("Maximum Texture Dimension Size (x,y,z)", "max_texture_size",
        &[CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH],
        Numbers("1D=({}), 2D=({}, {}), 3D=({}, {}, {})")),
    ("Maximum Layered 1D Texture Size, (num) layers", "max_layered_1d_texture_size",
        &[CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS],
        Numbers("1D=({}), {} layers")),
    ("Maximum Layered 2D Texture Size, (num) layers", "max_layered_2d_texture_size",
        &[CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS],
        Numbers("2D=({}, {}), {} layers")),
    ("Total amount of constant memory:", "constant_memory_bytes",
        &[CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY], BYTES),
    ("Total amount of shared memory per block:", "shared_memory_per_block_bytes",
        &[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK], BYTES),
    ("Total shared memory per multiprocessor:", "shared_memory_per_multiprocessor_bytes",
        &[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR], BYTES),
    ("Total number of registers available per block:", "registers_per_block",
        &[CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK], NUMBER),
    ("Warp size:", "warp_size",
        &[CU_DEVICE_ATTRIBUTE_WARP_SIZE], NUMBER),
    ("Maximum number of threads per multiprocessor:", "max_threads_per_multiprocessor",
        &[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR], NUMBER),
    ("Maximum number of threads per block:", "max_threads_per_block",
        &[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK], NUMBER),
    ("Max dimension size of a thread block (x,y,z):", "max_block_size",
        &[CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z], TRIPLE),
    ("Max dimension size of a grid size    (x,y,z):", "max_grid_size",
        &[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z], TRIPLE),
    ("Maximum memory pitch:", "max_pitch_bytes",
        &[CU_DEVICE_ATTRIBUTE_MAX_PITCH], BYTES),
    ("Texture alignment:", "texture_alignment_bytes",
        &[CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT], BYTES),
];

#[rustfmt::skip]
const FEATURES: &[Line] = &[
    ("Run time limit on kernels:", "kernel_time_limit",
        &[CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT], YES_NO),
    ("Integrated GPU sharing Host Memory:", "integrated",
        &[CU_DEVICE_ATTRIBUTE_INTEGRATED], YES_NO),
    ("Support host page-locked memory mapping:", "can_map_host_memory",
        &[CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY], YES_NO),
    ("Alignment requirement for Surfaces:", "surfaces_need_alignment",
        &[CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT], YES_NO),
    ("Device has ECC support:", "ecc",
        &[CU_DEVICE_ATTRIBUTE_ECC_ENABLED], Either("Enabled", "Disabled")),
    ("Device supports Unified Addressing (UVA):", "unified_addressing",
        &[CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING], YES_NO),
    ("Device supports Managed Memory:", "managed_memory",
        &[CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY], YES_NO),
    ("Device supports Compute Preemption:", "compute_preemption",
        &[CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED], YES_NO),
    ("Supports Cooperative Kernel Launch:", "cooperative_launch",
        &[CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH], YES_NO),
    ("Supports MultiDevice Co-op Kernel Launch:", "multi_device_cooperative_launch",
        &[CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH], YES_NO),
    ("Device PCI Domain ID / Bus ID / location ID:", "pci_address",
        &[CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID], Numbers("{} / {} / {}")),
];

const COMPUTE_MODES: [(&str, &str); 4] = [
    ("Default", "any number of processes can use the device at once"),
    ("Exclusive", "only one thread of one process can use the device"),
    ("Prohibited", "no process can use the device"),
    ("Exclusive Process", "only one process can use the device at a time"),
];

/// One device, described three ways.
pub struct Properties {
    pub text: String,
    pub json: Value,
    pub table_row: String,
}

impl Properties {
    pub const TABLE_HEADING: &str = "Device  Name                            Capability   SMs   MBytes   GFLOP/s     GB/s  UUID";

    pub fn query(device: &DeviceInfo, driver_version: &str) -> sdk::Result<Self> {
        let DeviceInfo { index, name, multiprocessors, capability: (major, minor), .. } = device;
        let (capability, uuid) = (format!("{major}.{minor}"), uuid(device)?);
        let bytes = device.device.total_memory()?;
        let megabytes = bytes as f64 / f64::from(1 << 20);
        let cores_each = device.architecture().map(|known| known.cores_per_multiprocessor);
        let cores = cores_each.map(|each| u64::from(each) * u64::from(*multiprocessors));
        let gigaflops = or_unknown(device.peak_flops().map(|flops| format!("{:.0}", flops / 1e9)));
        let bandwidth = device.peak_bandwidth()?;
        let gigabytes = or_unknown(bandwidth.map(|bytes| format!("{:.0}", bytes / 1e9)));
        let clock_khz = device.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?;
        let memory_clock_khz = device.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?;
        let bus_bits = device.attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)?;
        let l2_bytes = device.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?;
        let copy_engines = device.attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT)?;
        let mode = COMPUTE_MODES.get(device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)? as usize);
        let (mode, meaning) =
            mode.unwrap_or(&("unknown", "a mode that this program does not know"));

        let mut this = Self {
            text: String::new(),
            table_row: format!(
                "{index:<8}{name:<32}{capability:>10}{multiprocessors:>6}{megabytes:>9.0}\
                 {gigaflops:>10}{gigabytes:>9}  {uuid}"
            ),
            json: json!({
                "index": index, "name": name, "uuid": uuid, "compute_capability": capability,
                "architecture": device.architecture().map(|known| known.name),
                "global_memory_bytes": bytes, "multiprocessors": multiprocessors,
                "cores_per_multiprocessor": cores_each, "cores": cores, "clock_khz": clock_khz,
                "memory_clock_khz": memory_clock_khz, "memory_bus_bits": bus_bits,
                "l2_cache_bytes": l2_bytes, "copy_engines": copy_engines, "compute_mode": mode,
                "peak_f32_flops": device.peak_flops(), "peak_bytes_per_second": bandwidth,
            }),
        };
        this.line(
            "CUDA Driver Version / Runtime Version",
            format!("{driver_version} / {driver_version}"),
        );
        this.line("CUDA Capability Major/Minor version number:", &capability);
        this.line(
            "Total amount of global memory:",
            format!("{megabytes:.0} MBytes ({bytes} bytes)"),
        );
        let cores_each = or_unknown(cores_each.map(|each| format!("{each:03}")));
        this.line(
            &format!("({multiprocessors:03}) Multiprocessors, ({cores_each}) CUDA Cores/MP:"),
            or_unknown(cores.map(|cores| format!("{cores} CUDA Cores"))),
        );
        let megahertz = f64::from(clock_khz) / 1e3;
        this.line(
            "GPU Max Clock rate:",
            format!("{megahertz:.0} MHz ({:.2} GHz)", megahertz / 1e3),
        );
        this.line("Memory Clock rate:", format!("{:.0} Mhz", f64::from(memory_clock_khz) / 1e3));
        this.line("Memory Bus Width:", format!("{bus_bits}-bit"));
        if l2_bytes > 0 {
            this.line("L2 Cache Size:", format!("{l2_bytes} bytes"));
        }
        this.lines(device, LIMITS)?;
        let overlaps = if copy_engines > 0 { "Yes" } else { "No" };
        this.line(
            "Concurrent copy and kernel execution:",
            format!("{overlaps} with {copy_engines} copy engine(s)"),
        );
        this.lines(device, FEATURES)?;
        let _ = writeln!(this.text, "  Compute Mode:\n     < {mode} ({meaning}) >");
        this.line("UUID:", uuid);
        this.line("Peak f32 rate (GFLOP/s):", gigaflops);
        this.line("Peak memory bandwidth (GB/s):", gigabytes);
        Ok(this)
    }

    fn line(&mut self, label: &str, value: impl Display) {
        // Scripts cut at fixed columns, and the SDK starts two of its values one column early.
        let width = if label.starts_with("Max dimension") { 45 } else { 46 };
        let _ = writeln!(self.text, "  {label:<width$} {value}");
    }

    fn lines(&mut self, device: &DeviceInfo, lines: &[Line]) -> sdk::Result {
        for (label, key, attributes, wording) in lines {
            let values = attributes.iter().map(|&attribute| device.attribute(attribute));
            let values = values.collect::<sdk::Result<Vec<u32>>>()?;
            self.json[key] = match wording {
                Either(yes, no) => {
                    self.line(label, if values[0] != 0 { yes } else { no });
                    (values[0] != 0).into()
                }
                Numbers(pattern) => {
                    let fill =
                        |text: String, value: &u32| text.replacen("{}", &value.to_string(), 1);
                    self.line(label, values.iter().fold(pattern.to_string(), fill));
                    if let [only] = values[..] { only.into() } else { values.into() }
                }
            };
        }
        Ok(())
    }
}

fn or_unknown(value: Option<String>) -> String {
    value.unwrap_or_else(|| "unknown".into())
}

/// As `nvidia-smi -L` prints it and `CUDA_VISIBLE_DEVICES` takes it.
fn uuid(device: &DeviceInfo) -> sdk::Result<String> {
    let mut uuid = sys::CUuuid { bytes: [0; 16] };
    // SAFETY: `uuid` is an out-parameter.
    sdk::raw(unsafe { sys::cuDeviceGetUuid(&mut uuid, device.device.as_raw()) })?;
    let hex = uuid.bytes.map(|byte| format!("{byte:02x}"));
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex[group].concat());
    Ok(format!("{}-{}", if device.is_emulator { "emulator" } else { "GPU" }, groups.join("-")))
}
