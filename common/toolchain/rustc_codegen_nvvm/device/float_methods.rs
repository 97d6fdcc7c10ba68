//! The methods that `std` gives floats. This is a crate of its own: see `src/float_methods.rs`.

#![no_std]
#![feature(core_intrinsics, rustc_attrs)]
#![allow(internal_features)]

use cuda_std::GpuFloat;

macro_rules! methods {
    ($($($name:ident)* : $parameters:tt -> $result:ty;)*) => {
        impl f32 { $($(methods!(@one $name $parameters $result);)*)* }
        impl f64 { $($(methods!(@one $name $parameters $result);)*)* }
    };
    (@one $name:ident ($($parameter:ident: $ty:ty),*) $result:ty) => {
        #[rustc_allow_incoherent_impl]
        #[inline(always)]
        pub fn $name(self, $($parameter: $ty),*) -> $result {
            GpuFloat::$name(self, $($parameter),*)
        }
    };
}

methods! {
    floor ceil round trunc fract sqrt cbrt: () -> Self;
    exp exp2 exp_m1 ln ln_1p log2 log10: () -> Self;
    sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh: () -> Self;
    div_euclid rem_euclid powf log hypot atan2: (other: Self) -> Self;
    mul_add: (a: Self, b: Self) -> Self;
    powi: (n: i32) -> Self;
    sin_cos: () -> (Self, Self);
}

impl f32 {
    #[rustc_allow_incoherent_impl]
    #[inline(always)]
    pub fn round_ties_even(self) -> Self {
        core::intrinsics::round_ties_even_f32(self)
    }
}

impl f64 {
    #[rustc_allow_incoherent_impl]
    #[inline(always)]
    pub fn round_ties_even(self) -> Self {
        core::intrinsics::round_ties_even_f64(self)
    }
}
