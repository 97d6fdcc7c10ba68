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
    // Each `slot` comes from another expansion, so each is another variable.
    (@bind $bind:ident $launch:tt [$($done:tt)*] $first:expr, $($rest:expr,)*) => {
        $crate::launch!(@bind $bind $launch [$($done)* (slot $first)] $($rest,)*)
    };
    (@bind safe ($kernel:ident, $grid:expr, $block:expr, $shared:expr) [$(($slot:ident $argument:expr))*]) => {{
        $(let $slot = $crate::launch::Parameter::unknown();)*
        // This call never runs. It has the compiler infer the parameters' types before it looks at an
        // argument, and ask for `unsafe` if the kernel is.
        if false {
            ($crate::Kernel::signature(&$kernel))($($slot.value()),*);
        }
        match (
            $($crate::launch::Bound::safe($slot, $argument),)*
            $crate::Dimensions::sides($grid), $crate::Dimensions::sides($block), $shared,
        ) {
            // SAFETY: each argument is a `SafeArgument` for its parameter.
            ($($slot,)* grid, block, shared) => unsafe {
                $crate::Kernel::launch_in_order(&$kernel, grid, block, shared, &[$($slot.passed()),*])
            },
        }
    }};
    (@bind new ($kernel:ident, $grid:expr, $block:expr, $shared:expr, $stream:ident) [$(($slot:ident $argument:expr))*]) => {{
        $(let $slot = $crate::launch::Parameter::unknown();)*
        if false {
            ($kernel.signature())($($slot.value()),*);
        }
        match ($($crate::launch::Bound::new($slot, $argument),)*) {
            ($($slot,)*) => $kernel.launch($grid.into(), $block.into(), $shared, &$stream, &[$($slot.passed()),*]),
        }
    }};
}

/// What [`kernel!`](crate::kernel!) looks in.
pub trait Source {
    fn loaded(&self) -> Loaded<'_>;
}

/// Stands for a parameter, whose type `P` the compiler infers from the kernel.
#[derive(Debug)]
pub struct Parameter<P>(PhantomData<fn(P) -> P>);

impl<P> Parameter<P> {
    pub fn unknown() -> Self {
        Self(PhantomData)
    }

    pub fn value(&self) -> P {
        unreachable!("only the type is used")
    }
}

/// An argument that suits its parameter.
#[derive(Debug)]
pub struct Bound<A> {
    argument: A,
    encoding: Encoding,
    /// Kept here so that only the constructors need a bound, and a wrong argument is one compiler error.
    context: fn(&A) -> Option<&Context>,
}

/// An argument, without its type.
#[derive(Debug)]
pub struct Passed<'a> {
    pub(crate) encoding: &'a Encoding,
    pub(crate) context: Option<&'a Context>,
    /// Where the driver reads this argument's parameters. A type of no size has none.
    pub(crate) addresses: [Option<*mut c_void>; 2],
}

impl<A> Bound<A> {
    pub fn new<P>(_: Parameter<P>, argument: A) -> Self
    where
        A: Argument<P>,
    {
        Self { encoding: argument.encode(), argument, context: A::context }
    }

    pub fn safe<P>(parameter: Parameter<P>, argument: A) -> Self
    where
        A: SafeArgument<P>,
    {
        Self::new(parameter, argument)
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
