//! Modules, launches and occupancy.

use super::{
    Answer, Refusal, described, emulate, invalid, listed,
    state::{Function, LoadedModule, Machine},
    unsupported,
    work::Work,
};
use crate::sys::{CUfunction_attribute as Attribute, *};
use emulator::{Module, Request, limits};
use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    fs,
    ptr::{self, NonNull},
    slice,
};

/// # Safety
/// `start` must be null or point to a terminated string.
unsafe fn text(start: *const c_char) -> Answer<String> {
    if start.is_null() {
        return invalid("a string is null");
    }
    // SAFETY: as the caller promises.
    Ok(unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}

fn not_found(name: &str) -> Refusal {
    Refusal(CUresult::CUDA_ERROR_NOT_FOUND, format!("the module has no `{name}`"))
}

impl Machine {
    fn load(&self, ptx: &str) -> Answer<CUmodule> {
        let device = self.current()?;
        // The first bytes of a cubin and of a fat binary.
        if ptx.starts_with("\x7fELF") || ptx.starts_with("P\u{fffd}U") {
            return Err(Refusal(
                CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU,
                "the emulator runs only PTX".into(),
            ));
        }
        let module = Module::load(&self.memory, device, ptx);
        let module =
            module.map_err(|error| Refusal(CUresult::CUDA_ERROR_INVALID_PTX, error.to_string()))?;
        Ok(self.modules.insert(LoadedModule { module, device, functions: Default::default() }))
    }

    /// # Safety
    /// `parameters` must have a pointer to the value of each of the kernel's parameters.
    unsafe fn launch(
        &self,
        function: CUfunction,
        (sizes, cluster): ([[u32; 3]; 2], Option<[u32; 3]>),
        shared_bytes: u32,
        stream: CUstream,
        parameters: *mut *mut c_void,
    ) -> Answer {
        let Function { kernel, device, shared_limit } = self.functions.get(function)?;
        if device != self.timeline(stream)?.device {
            return Err(Refusal(
                CUresult::CUDA_ERROR_INVALID_HANDLE,
                format!(
                    "the kernel was loaded on device {device}, and the stream or the current context is another's"
                ),
            ));
        }
        let argument = |(index, size)| {
            // SAFETY: as the caller promises.
            let found = unsafe {
                let start =
                    NonNull::new(parameters).and_then(|list| NonNull::new(list.add(index).read()));
                start.map(|start| slice::from_raw_parts(start.as_ptr().cast(), size).to_vec())
            };
            found.map_or_else(|| invalid("an argument is missing"), Ok)
        };
        let arguments =
            kernel.parameter_sizes().enumerate().map(argument).collect::<Answer<Vec<Vec<u8>>>>()?;
        let grid = Request { kernel, sizes, cluster, shared_bytes, shared_limit, arguments };
        grid.as_launch(|launch| grid.kernel.check(&launch)).or_else(invalid)?;
        self.enqueue(stream, Work::Launch(grid.into())).map(drop)
    }

    fn occupancy(&self, function: CUfunction, threads: c_int, shared_bytes: usize) -> Answer<u32> {
        let Function { kernel, shared_limit, .. } = self.functions.get(function)?;
        let fits = shared_bytes <= shared_limit.saturating_sub(kernel.shared_bytes()) as usize;
        Ok(if fits { kernel.occupancy(threads.max(0) as u32, shared_bytes as u32) } else { 0 })
    }
}

emulate! {
    machine;
    cuModuleLoadDataEx(module: CUmodule => out, image: *const c_void, _count: c_uint, _keys: *mut CUjit_option, _values: *mut *mut c_void) {
        // SAFETY: PTX is terminated, and a binary has a zero in its header.
        module.set(machine.load(&unsafe { text(image.cast()) }?)?)
    }
    cuModuleLoad(module: CUmodule => out, path: *const c_char) {
        // SAFETY: the caller passes a string.
        let path = unsafe { text(path) }?;
        let bytes = fs::read(&path).map_err(|why| Refusal(CUresult::CUDA_ERROR_FILE_NOT_FOUND, format!("{path}: {why}")))?;
        module.set(machine.load(String::from_utf8_lossy(&bytes).trim_end_matches('\0'))?)
    }
    cuModuleUnload(module: CUmodule) {
        let LoadedModule { device, functions, .. } = machine.modules.remove(module)?;
        machine.drain(Some(device));
        let mut functions = functions.into_values();
        functions.try_for_each(|handle| machine.functions.remove(ptr::without_provenance_mut::<()>(handle)).map(drop))
    }
    cuModuleGetFunction(function: CUfunction => out, module: CUmodule, name: *const c_char) {
        // SAFETY: the caller passes a string.
        let name = unsafe { text(name) }?;
        let handle = machine.modules.with(module, |LoadedModule { module, device, functions }| {
            let kernel = module.kernel(&name)?;
            let found = Function { shared_limit: limits::SHARED_BYTES.max(kernel.shared_bytes()), kernel, device: *device };
            Some(*functions.entry(name.clone()).or_insert_with(|| machine.functions.insert::<()>(found).addr()))
        })?;
        function.set(ptr::without_provenance_mut(handle.ok_or_else(|| not_found(&name))?))
    }
    cuModuleGetGlobal_v2(address: CUdeviceptr => out, bytes: usize => out, module: CUmodule, name: *const c_char) {
        // SAFETY: the caller passes a string.
        let name = unsafe { text(name) }?;
        let (start, size) = machine.modules.with(module, |it| it.module.global(&name))?.ok_or_else(|| not_found(&name))?;
        address.offer(start);
        bytes.offer(size as usize);
        Ok(())
    }

    cuFuncGetAttribute(value: c_int => out, which: CUfunction_attribute, function: CUfunction) {
        let Function { kernel, shared_limit, .. } = machine.functions.get(function)?;
        let answer = match which {
            Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => kernel.max_threads(),
            Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => kernel.shared_bytes(),
            Attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => kernel.local_bytes(),
            Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => shared_limit - kernel.shared_bytes(),
            Attribute::CU_FUNC_ATTRIBUTE_NUM_REGS => 0, // registers limit nothing here
            _ => return unsupported(which),
        };
        value.set(answer as c_int)
    }
    cuFuncSetAttribute(function: CUfunction, which: CUfunction_attribute, value: c_int) {
        machine.functions.with(function, |function| match which {
            Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => {
                let (fixed, most) = (function.kernel.shared_bytes(), machine.card().shared_bytes_opt_in());
                if value.cast_unsigned() > most - fixed {
                    return invalid(format!("the limit is {} bytes", most - fixed));
                }
                function.shared_limit = fixed + value as u32;
                Ok(())
            }
            Attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => Ok(()),
            _ => invalid("the attribute is read-only"),
        })?
    }
    cuFuncSetCacheConfig(function: CUfunction, _preference: CUfunc_cache) { machine.functions.get(function).map(drop) }

    cuLaunchKernel(
        function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, x: c_uint, y: c_uint, z: c_uint,
        shared_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    ) {
        if !extra.is_null() {
            return unsupported(format_args!("arguments in `extra`"));
        }
        // SAFETY: the caller passes the kernel's arguments.
        unsafe { machine.launch(function, ([[grid_x, grid_y, grid_z], [x, y, z]], None), shared_bytes, stream, parameters) }
    }
    #[newer] cuLaunchKernelEx(config: *const CUlaunchConfig, function: CUfunction, parameters: *mut *mut c_void, _extra: *mut *mut c_void) {
        // SAFETY: the caller passes a description, with that many attributes.
        let (config, attributes) = unsafe { described(config).and_then(|it| Ok((it, listed(it.attrs, it.numAttrs as usize)?)))? };
        let mut cluster = None;
        for attribute in attributes {
            match attribute.id {
                CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION => cluster = attribute.value.first_chunk().copied(),
                // It only allows an early start.
                CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION => {}
                id => return unsupported(format_args!("launch attribute {id}")),
            }
        }
        // SAFETY: the caller passes the kernel's arguments.
        unsafe { machine.launch(function, ([config.grid, config.block], cluster), config.sharedMemBytes, config.hStream, parameters) }
    }
    cuLaunchCooperativeKernel(
        function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, x: c_uint, y: c_uint, z: c_uint,
        shared_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void
    ) {
        let sizes = [[grid_x, grid_y, grid_z], [x, y, z]];
        let [blocks, threads] = sizes.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        let most = machine.occupancy(function, threads as c_int, shared_bytes as usize)? * machine.card().multiprocessors();
        if blocks > most {
            let why = format!("the grid has {blocks} blocks, and {most} can run at once");
            return Err(Refusal(CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, why));
        }
        // SAFETY: the caller passes the kernel's arguments.
        unsafe { machine.launch(function, (sizes, None), shared_bytes, stream, parameters) }
    }

    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: c_int => out, function: CUfunction, threads: c_int, shared_bytes: usize) {
        blocks.set(machine.occupancy(function, threads, shared_bytes)? as c_int)
    }
    cuOccupancyMaxPotentialBlockSize(
        grid: c_int => out, block: c_int => out, function: CUfunction, shared_for: CUoccupancyB2DSize,
        shared_bytes: usize, limit: c_int
    ) {
        let (mut best, most) = ((0, 0), machine.functions.get(function)?.kernel.max_threads() as c_int);
        let most = if limit > 0 { limit.min(most) } else { most };
        // Of the sizes that keep the most threads resident, the largest.
        for threads in (32..most).step_by(32).chain([most]) {
            // SAFETY: this is the call that the caller asked for.
            let shared_bytes = shared_for.map_or(shared_bytes, |shared_for| unsafe { shared_for(threads) });
            best = best.max((machine.occupancy(function, threads, shared_bytes)? as c_int * threads, threads));
        }
        grid.set(best.0 / best.1 * machine.card().multiprocessors() as c_int)?;
        block.set(best.1)
    }
}
