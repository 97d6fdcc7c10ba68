//! Collectives and barriers for a part of a warp or a block, which `support` does not offer.
//!
//! They are macros, so that a report names the line that uses one.

/// Runs PTX whose operands are a result, if it has `{result}`, and then the given words.
#[collapse_debuginfo(yes)]
macro_rules! ptx {
    ($text:literal, $($word:expr),*) => {{
        #[cfg(target_os = "cuda")]
        let result = {
            let result: u32;
            core::arch::asm!(concat!($text, " /* {result} */"), $(in(reg32) $word,)* result = out(reg32) result);
            result
        };
        #[cfg(not(target_os = "cuda"))]
        let result = crate::masked::on_host([$($word),*]);
        result
    }};
}

#[cfg(not(target_os = "cuda"))]
pub fn on_host<const N: usize>(_: [u32; N]) -> u32 {
    panic!("this runs only on a GPU")
}

#[collapse_debuginfo(yes)]
macro_rules! shuffle {
    ($mask:expr, $value:expr, $lane:expr) => {
        ptx!("shfl.sync.idx.b32 {result}, {}, {}, 31, {};", $value, $lane, $mask)
    };
}

/// The lanes of the mask, as a ballot finds them.
#[collapse_debuginfo(yes)]
macro_rules! ballot {
    ($mask:expr) => {
        ptx!(
            "{{ .reg .pred p; setp.eq.u32 p, 0, 0; vote.sync.ballot.b32 {result}, p, {}; }}",
            $mask
        )
    };
}

#[collapse_debuginfo(yes)]
macro_rules! sync_lanes {
    ($mask:expr) => {
        ptx!("bar.warp.sync {};", $mask)
    };
}

#[collapse_debuginfo(yes)]
macro_rules! named_barrier {
    ($number:expr, $threads:expr) => {
        ptx!("barrier.sync {}, {};", $number, $threads)
    };
}

/// Counts towards a barrier without waiting for it.
#[collapse_debuginfo(yes)]
macro_rules! arrive {
    ($number:expr, $threads:expr) => {
        ptx!("barrier.arrive {}, {};", $number, $threads)
    };
}
