//! Launches that the compiler checks against the kernel's Rust signature.

pub use crate::argument::{Argument, Encoding};
pub use crate::kernel::Kernel;

use crate::{SafeArgument, context::Context, module::Loaded};
use std::{ffi::c_void, marker::PhantomData, ptr};

/// Launches a [`Kernel`]. The wrong number or types of arguments do not compile: [`Argument`] lists them.
///
/// - `launch!(kernel<<<grid, block>>>(arguments))` is safe if the kernel is. It goes to the default
///   stream, in order with the device's other safe launches and copies, and an empty grid does nothing.
///   A third number sets the dynamic shared memory in bytes, in place of what the kernel states.
/// - `launch!(kernel<<<grid, block, shared_bytes, stream>>>(arguments))` always needs `unsafe`: the
///   caller vouches that no other work touches the buffers meanwhile.
///
/// Both return once the kernel is queued. The `# Safety` section of an `unsafe` kernel applies to both.
#[macro_export]
macro_rules! launch {
    ($kernel:ident <<< $($rest:tt)*) => { $crate::launch!(@split $kernel [] $($rest)*) };
    // An expression would swallow the `>>>`, so the tokens before it are gathered first.
    (@split $kernel:ident $configuration:tt >>> ($($argument:expr),* $(,)?)) => {
        $crate::launch!(@configure $kernel $configuration $($argument,)*)
    };
    (@split $kernel:ident [$($seen:tt)*] $next:tt $($rest:tt)+) => {
        $crate::launch!(@split $kernel [$($seen)* $next] $($rest)+)
    };
    (@configure $kernel:ident [$grid:expr, $block:expr] $($arguments:tt)*) => {
        $crate::launch!(@bind safe ($kernel, $grid, $block, None) [] $($arguments)*)
    };
    (@configure $kernel:ident [$grid:expr, $block:expr, $shared:expr] $($arguments:tt)*) => {
        $crate::launch!(@bind safe ($kernel, $grid, $block, Some($shared)) [] $($arguments)*)
    };
    (@configure $kernel:ident [$grid:expr, $block:expr, $shared:expr, $stream:ident] $($arguments:tt)*) => {
        $crate::launch!(@bind new ($kernel, $grid, $block, $shared, $stream) [] $($arguments)*)
    };
    // Each `bound` comes from another expansion, so each is another variable.
    (@bind $bind:ident $launch:tt [$($done:ident)*] $first:expr, $($rest:expr,)*) => {
        match $crate::launch::Bound::$bind($first) {
            bound => $crate::launch!(@bind $bind $launch [$($done)* bound] $($rest,)*),
        }
    };
    (@bind safe ($kernel:ident, $grid:expr, $block:expr, $shared:expr) [$($bound:ident)*]) => {{
        // This call never runs. It has the compiler check the types, and ask for `unsafe` if the kernel is.
        if false {
            ($crate::Kernel::signature(&$kernel))($($bound.parameter()),*);
        }
        match ($crate::Dimensions::sides($grid), $crate::Dimensions::sides($block), $shared) {
            // SAFETY: each argument is a `SafeArgument` for its parameter.
            (grid, block, shared) => unsafe {
                $crate::Kernel::launch_in_order(&$kernel, grid, block, shared, &[$($bound.passed()),*])
            },
        }
    }};
    (@bind new ($kernel:ident, $grid:expr, $block:expr, $shared:expr, $stream:ident) [$($bound:ident)*]) => {{
        if false {
            ($kernel.signature())($($bound.parameter()),*);
        }
        $kernel.launch($grid.into(), $block.into(), $shared, &$stream, &[$($bound.passed()),*])
    }};
}

/// What [`kernel!`](crate::kernel!) looks in.
pub trait Source {
    fn loaded(&self) -> Loaded<'_>;
}

/// An argument, tied to the parameter type `P` that the compiler infers from the kernel.
#[derive(Debug)]
pub struct Bound<P, A> {
    argument: A,
    encoding: Encoding,
    /// Kept here so that only the constructors need a bound, and a wrong argument is one compiler error.
    context: fn(&A) -> Option<&Context>,
    parameter: PhantomData<fn(P) -> P>,
}

/// An argument, without its type.
#[derive(Debug)]
pub struct Passed<'a> {
    pub(crate) encoding: &'a Encoding,
    pub(crate) context: Option<&'a Context>,
    /// Where the driver reads this argument's parameters. A type of no size has none.
    pub(crate) addresses: [Option<*mut c_void>; 2],
}

impl<P, A> Bound<P, A> {
    pub fn new(argument: A) -> Self
    where
        A: Argument<P>,
    {
        Self { encoding: argument.encode(), argument, context: A::context, parameter: PhantomData }
    }

    pub fn safe(argument: A) -> Self
    where
        A: SafeArgument<P>,
    {
        Self::new(argument)
    }

    pub fn parameter(&self) -> P {
        unreachable!("only the type is used")
    }

    pub fn passed(&self) -> Passed<'_> {
        fn of<T>(value: &T) -> Option<*mut c_void> {
            (size_of::<T>() > 0).then_some(ptr::from_ref(value).cast_mut().cast())
        }
        let addresses = match &self.encoding {
            Encoding::Itself => [of(&self.argument), None],
            Encoding::Pointer(address) => [of(address), None],
            Encoding::Slice(address, length) => [of(address), of(length)],
            Encoding::Output(fields) => [of(fields), None],
            Encoding::Output2d(fields, _) => [of(fields), None],
        };
        Passed { encoding: &self.encoding, context: (self.context)(&self.argument), addresses }
    }
}
