//! One function for each atomic instruction, ordering, type and scope. Replaces
//! `cuda_std::atomic::intrinsics`, most of whose instructions do not assemble.

use paste::paste;

macro_rules! fences {
    ($scope:ident $ptx:literal $level:literal) => {
        paste! {
            #[inline(always)]
            pub unsafe fn [<membar_ $scope>]() { asm!(concat!("membar", $level, ";")) }
            #[inline(always)]
            pub unsafe fn [<fence_sc_ $scope>]() { asm!(concat!("fence.sc", $ptx, ";")) }
            #[inline(always)]
            pub unsafe fn [<fence_acqrel_ $scope>]() { asm!(concat!("fence.acq_rel", $ptx, ";")) }
        }
    };
}

macro_rules! accesses {
    ($scope:ident $width:literal: $($load:ident $store:ident $ptx:literal),*) => {
        paste! {$(
            #[inline(always)]
            pub unsafe fn [<atomic_load_ $load _ $width _ $scope>](ptr: *const [<u $width>]) -> [<u $width>] {
                let value;
                asm!(
                    concat!("ld.", stringify!($load), $ptx, ".u", $width, " {}, [{}];"),
                    out([<reg $width>]) value, in(reg64) ptr,
                );
                value
            }

            #[inline(always)]
            pub unsafe fn [<atomic_store_ $store _ $width _ $scope>](ptr: *mut [<u $width>], val: [<u $width>]) {
                asm!(
                    concat!("st.", stringify!($store), $ptx, ".u", $width, " [{}], {};"),
                    in(reg64) ptr, in([<reg $width>]) val,
                );
            }
        )*}
    };
}

/// `name(parameters) = "instruction" (operands)`, for one ordering, type and scope.
macro_rules! updates {
    ($at:tt $($name:ident $parameters:tt = $instruction:tt $operands:tt;)*) => {
        $(updates!(@one $at $name $parameters $instruction $operands);)*
    };
    (
        @one ($order:ident $scope:ident $atom:tt $ty:ident $register:ident)
        $name:ident ($($parameter:ident),*) [$($instruction:literal)*] ($first:expr $(, $second:expr)?)
    ) => {
        paste! {
            #[inline(always)]
            pub unsafe fn [<atomic_fetch_ $name _ $order _ $ty _ $scope>](
                ptr: *mut $ty, $($parameter: $ty),*
            ) -> $ty {
                let old;
                asm!(
                    concat!(concat! $atom, $($instruction,)* " {}, [{}], {}", $(comma!($second),)? ";"),
                    out($register) old, in(reg64) ptr, in($register) $first, $(in($register) $second,)?
                );
                old
            }
        }
    };
}

macro_rules! comma {
    ($operand:expr) => {
        ", {}"
    };
}

macro_rules! for_type {
    (any $at:tt $bits:literal) => {
        updates! { $at
            and(val) = [".and" $bits] (val);
            or(val) = [".or" $bits] (val);
            xor(val) = [".xor" $bits] (val);
            exch(val) = [".exch" $bits] (val);
            cas(expected, new) = [".cas" $bits] (expected, new);
        }
    };
    (float $at:tt $bits:literal $float:literal) => {
        for_type!(any $at $bits);
        updates! { $at
            add(val) = [".add" $float] (val);
            sub(val) = [".add" $float] (-val);
        }
    };
    (integer $at:tt $ty:ident $bits:literal $unsigned:literal $ordered:literal) => {
        for_type!(any $at $bits);
        updates! { $at
            add(val) = [".add" $unsigned] (val);
            sub(val) = [".add" $unsigned] (val.wrapping_neg());
            inc() = [".add" $unsigned] (1 as $ty);
            dec() = [".add" $unsigned] (!0 as $ty);
            min(val) = [".min" $ordered] (val);
            max(val) = [".max" $ordered] (val);
        }
    };
}

macro_rules! for_orderings {
    ($scope:ident $ptx:literal: $($order:ident $semantics:literal),*) => {$(
        for_type!(integer ($order $scope ("atom", $semantics, $ptx) u32 reg32) u32 ".b32" ".u32" ".u32");
        for_type!(integer ($order $scope ("atom", $semantics, $ptx) i32 reg32) i32 ".b32" ".u32" ".s32");
        for_type!(integer ($order $scope ("atom", $semantics, $ptx) u64 reg64) u64 ".b64" ".u64" ".u64");
        for_type!(integer ($order $scope ("atom", $semantics, $ptx) i64 reg64) i64 ".b64" ".u64" ".s64");
        for_type!(float ($order $scope ("atom", $semantics, $ptx) f32 reg32) ".b32" ".f32");
        for_type!(float ($order $scope ("atom", $semantics, $ptx) f64 reg64) ".b64" ".f64");
    )*};
}

macro_rules! for_scopes {
    ($($scope:ident $ptx:literal $level:literal),*) => {$(
        fences!($scope $ptx $level);
        accesses!($scope 32: relaxed relaxed $ptx, acquire release $ptx, volatile volatile "");
        accesses!($scope 64: relaxed relaxed $ptx, acquire release $ptx, volatile volatile "");
        for_orderings!($scope $ptx:
            relaxed ".relaxed", acquire ".acquire", release ".release", acqrel ".acq_rel", volatile ""
        );
    )*};
}

for_scopes!(block ".cta" ".cta", device ".gpu" ".gl", system ".sys" ".sys");
