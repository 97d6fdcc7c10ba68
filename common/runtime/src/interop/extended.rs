//! What a launch can ask for from Hopper on: clusters, and *programmatic dependent launch*. With the latter the
//! device sets a kernel up while the one before it in the stream is ending, which saves about a microsecond.
//! The kernel itself then waits for that one.

use super::{graph, library::ENTRY};
use crate::{Gpu, Kernel, Result, error::check};
use cust::sys::CUstream;
use driver::sys::{self, CUlaunchAttribute, CUlaunchConfig};
use std::{array, ptr};

const FIRST_CUDA: (u32, u32) = (12, 0);

/// Proof that a device and its driver have them.
#[derive(Clone, Copy, Debug)]
pub struct Extended(());

impl Extended {
    /// `None` if they do not.
    pub fn of(gpu: &Gpu) -> Result<Option<Self>> {
        let info = gpu.info();
        let has_them =
            info.capability >= (9, 0) && (info.is_emulator || info.driver_version()? >= FIRST_CUDA);
        Ok(has_them.then_some(Self(())))
    }

    /// A module whose kernels start by waiting until the work before them is done and its writes are seen.
    pub fn waiting(ptx: &str) -> String {
        let mut pieces = ptx.split(ENTRY);
        let raise = |line: &'_ str| match line {
            _ if line.starts_with(".version 6") || line.starts_with(".version 7") => {
                ".version 8.0".into()
            }
            _ if line.starts_with(".target sm_7") || line.starts_with(".target sm_8") => {
                ".target sm_90".into()
            }
            _ => line.to_owned(),
        };
        let heading =
            Vec::from_iter(pieces.next().unwrap_or_default().split('\n').map(raise)).join("\n");
        let kernels =
            pieces.map(|kernel| kernel.replacen("\n{\n", "\n{\n\tgriddepcontrol.wait;\n", 1));
        Vec::from_iter([heading].into_iter().chain(kernels)).join(ENTRY)
    }

    /// As [`launch`](super::library::launch). With a `cluster` of 1, the kernel keeps any of its own.
    ///
    /// # Safety
    /// The same, and if it `is_early` its module must be [`Extended::waiting`].
    pub unsafe fn launch<A>(
        self,
        kernel: &Kernel<()>,
        (blocks, threads, shared_bytes): (u32, u32, u32),
        (cluster, is_early): (u32, bool),
        stream: CUstream,
        arguments: &A,
    ) -> Result {
        let attribute = |id, start: &[u32]| CUlaunchAttribute {
            id,
            pad: 0,
            value: array::from_fn(|at| start.get(at).copied().unwrap_or(0)),
        };
        let attributes = [
            attribute(sys::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, &[1]),
            attribute(sys::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &[cluster, 1, 1]),
        ];
        let attributes = &attributes[usize::from(!is_early)..1 + usize::from(cluster > 1)];
        let config = CUlaunchConfig {
            grid: [blocks, 1, 1],
            block: [threads, 1, 1],
            sharedMemBytes: shared_bytes,
            hStream: stream.cast(),
            attrs: attributes.as_ptr(),
            numAttrs: attributes.len() as u32,
        };
        graph::note_launch(kernel.entry.module, &[]);
        let mut list = [ptr::from_ref(arguments).cast_mut().cast()];
        // SAFETY: as the caller promises.
        check(unsafe {
            sys::cuLaunchKernelEx(
                &config,
                kernel.entry.handle.cast(),
                list.as_mut_ptr(),
                ptr::null_mut(),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kernel_waits_first_and_no_function_does() {
        let module = |heading: &str, wait: &str| {
            let kernel = |name| format!("{ENTRY}{name}()\n{{\n{wait}\tret;\n{{\n}}\n\n}}");
            format!("{heading}\n.func f()\n{{\n}}{}{}", kernel("a"), kernel("b"))
        };
        for (before, after) in [
            (".version 6.3\n.target sm_75", ".version 8.0\n.target sm_90"),
            (".version 8.1\n.target sm_90a", ".version 8.1\n.target sm_90a"),
        ] {
            assert_eq!(
                Extended::waiting(&module(before, "")),
                module(after, "\tgriddepcontrol.wait;\n")
            );
        }
    }
}
