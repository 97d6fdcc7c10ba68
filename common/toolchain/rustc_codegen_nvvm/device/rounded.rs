//! libdevice's arithmetic and conversions with a stated rounding: one instruction each.

use paste::paste;

/// Defines `__nv_NAME_rn`, `_rz`, `_ru` and `_rd`. The mode goes between the instruction's halves.
macro_rules! in_each_mode {
    ($($name:ident $operands:tt -> $result:tt = $before:literal $after:literal;)*) => {$(
        in_each_mode!(@one $name rn ".rn" $operands $result $before $after);
        in_each_mode!(@one $name rz ".rz" $operands $result $before $after);
        in_each_mode!(@one $name ru ".rp" $operands $result $before $after);
        in_each_mode!(@one $name rd ".rm" $operands $result $before $after);
    )*};
    (
        @one $name:ident $suffix:ident $mode:literal
        ($($operand:ident: $ty:ident),*) $result:ident $before:literal $after:literal
    ) => {
        paste! { export! {
            [<__nv_ $name _ $suffix>]($($operand: $ty),*) -> $result = {
                let result: $result;
                instruction!(
                    concat!($before, $mode, $after, " {}", $(", {", stringify!($operand), "}",)* ";"),
                    result: $result, $($operand: $ty),*
                );
                result
            };
        }}
    };
}

/// `asm!` with each operand in the register class of its type.
macro_rules! instruction {
    ($text:expr, $result:ident: $out:ident, $($operand:ident: $ty:ident),*) => {
        instruction!(@classes $text, $result, [$out $($ty)*] [] $($operand)*)
    };
    (@classes $text:expr, $result:ident, [$first:ident $($ty:ident)*] [$($class:ident)*] $($operand:ident)*) => {
        instruction!(@class $first ($text, $result, [$($ty)*]) [$($class)*] $($operand)*)
    };
    (@classes $text:expr, $result:ident, [] [$out:ident $($class:ident)*] $($operand:ident)*) => {
        asm!($text, out($out) $result, $($operand = in($class) $operand,)* options(pure, nomem, nostack))
    };
    (@class f64 $($rest:tt)*) => { instruction!(@with reg64 $($rest)*) };
    (@class i64 $($rest:tt)*) => { instruction!(@with reg64 $($rest)*) };
    (@class $narrow:ident $($rest:tt)*) => { instruction!(@with reg32 $($rest)*) };
    (@with $next:ident ($($head:tt)*) [$($class:ident)*] $($operand:ident)*) => {
        instruction!(@classes $($head)* [$($class)* $next] $($operand)*)
    };
}

in_each_mode! {
    fadd(x: f32, y: f32) -> f32 = "add" ".f32";
    fsub(x: f32, y: f32) -> f32 = "sub" ".f32";
    fmul(x: f32, y: f32) -> f32 = "mul" ".f32";
    fdiv(x: f32, y: f32) -> f32 = "div" ".f32";
    fmaf(x: f32, y: f32, z: f32) -> f32 = "fma" ".f32";
    frcp(x: f32) -> f32 = "rcp" ".f32";
    fsqrt(x: f32) -> f32 = "sqrt" ".f32";
    dadd(x: f64, y: f64) -> f64 = "add" ".f64";
    dmul(x: f64, y: f64) -> f64 = "mul" ".f64";
    ddiv(x: f64, y: f64) -> f64 = "div" ".f64";
    fma(x: f64, y: f64, z: f64) -> f64 = "fma" ".f64";
    drcp(x: f64) -> f64 = "rcp" ".f64";
    dsqrt(x: f64) -> f64 = "sqrt" ".f64";

    double2float(x: f64) -> f32 = "cvt" ".f32.f64";
    double2int(x: f64) -> i32 = "cvt" "i.s32.f64";
    double2uint(x: f64) -> i32 = "cvt" "i.u32.f64";
    double2ll(x: f64) -> i64 = "cvt" "i.s64.f64";
    double2ull(x: f64) -> i64 = "cvt" "i.u64.f64";
    float2int(x: f32) -> i32 = "cvt" "i.s32.f32";
    float2uint(x: f32) -> i32 = "cvt" "i.u32.f32";
    float2ll(x: f32) -> i64 = "cvt" "i.s64.f32";
    float2ull(x: f32) -> i64 = "cvt" "i.u64.f32";
    int2float(x: i32) -> f32 = "cvt" ".f32.s32";
    uint2float(x: i32) -> f32 = "cvt" ".f32.u32";
    ll2float(x: i64) -> f32 = "cvt" ".f32.s64";
    ull2float(x: i64) -> f32 = "cvt" ".f32.u64";
    ll2double(x: i64) -> f64 = "cvt" ".f64.s64";
    ull2double(x: i64) -> f64 = "cvt" ".f64.u64";
}
