//! Runs PTX on the CPU, and finds bugs in it. It knows no sample and no kernel.
//!
//! [`Module::load`] parses the text (`ptx`) and turns each instruction into a closure over a warp's
//! 32 lanes (`lower`). [`Kernel::launch`] spreads the blocks over the cores (`run`). Programs reach it
//! through the `driver` crate, which puts the CUDA driver's functions on top.
//!
//! ```
//! use emulator::{Kind, Launch, Memory, Module};
//!
//! let ptx = ".version 6.3 .target sm_75 .address_size 64
//!     .entry answer(.param .u64 out) {
//!         .reg .b64 address;
//!         ld.param.u64 address, [out];
//!         st.global.u8 [address], 42;
//!     }";
//! let memory = Memory::new(false);
//! let out = memory.allocate(0, Kind::Device, 1).unwrap();
//! let kernel = Module::load(&memory, 0, ptx).unwrap().kernel("answer").unwrap();
//! kernel.launch(&Launch::new([1; 3], [1; 3], &[&out.to_le_bytes()])).unwrap();
//! let mut answer = [0];
//! memory.read(out, &mut answer).unwrap();
//! assert_eq!(answer, [42]);
//! ```

mod allocation;
mod card;
mod code;
mod fault;
mod image;
pub mod limits;
mod lower;
mod memory;
mod module;
mod profile;
mod ptx;
mod racy;
mod run;
mod sanitizer;
mod settings;
mod softfloat;
mod tensor_map;
mod texture;

pub use allocation::Kind;
#[doc(hidden)]
pub use card::Card;
pub use fault::{Fault, FaultKind};
#[doc(hidden)]
pub use image::{Geometry, Image};
#[doc(hidden)]
pub use lower::opcodes;
#[doc(hidden)]
pub use memory::{Domain, Pages};
pub use memory::{Memory, MemoryError};
pub use module::{Kernel, Launch, LaunchError, Module, Write};
#[doc(hidden)]
pub use profile::{Counts, Line, Profile, Traffic};
pub use ptx::PtxError;
#[doc(hidden)]
pub use run::{Progress, Request, Running};
#[doc(hidden)]
pub use sanitizer::{Accessor, Horizon, Turn};
#[doc(hidden)]
pub use settings::Settings;
#[doc(hidden)]
pub use tensor_map::TensorMap;
pub use texture::{Outside, Texture};
