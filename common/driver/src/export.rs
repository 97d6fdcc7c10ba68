//! Defines a `cu*` symbol for `cust` to link to.

/// Exports driver functions. With `|entry| body`, the body takes the place of plain forwarding.
macro_rules! export {
    ($($name:ident($($argument:ident: $ty:ty),*) $(|$entry:ident| $body:block)?;)*) => {$(
        const _: [unsafe extern "C" fn($($ty),*) -> CUresult; 2] = [cust_raw::$name, $name];

        #[unsafe(no_mangle)]
        #[allow(non_snake_case)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> CUresult {
            type Real = unsafe extern "C" fn($($ty),*) -> $crate::Code;
            static ENTRY: $crate::forward::Entry<Real> =
                // SAFETY: this is cust_raw's signature, as checked above, with an integer for the enum.
                unsafe { $crate::forward::Entry::new(stringify!($name)) };
            export!(@body ENTRY ($($argument),*) $($entry $body)?).for_cust()
        }
    )*};
    (@body $static:ident $arguments:tt) => {
        // SAFETY: the caller's arguments are passed on, and with them the caller's obligations.
        $static.call(|real| unsafe { real $arguments })
    };
    (@body $static:ident $arguments:tt $entry:ident $body:block) => {{
        let $entry = &$static;
        $body
    }};
}

pub(crate) use export;
