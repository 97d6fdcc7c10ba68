//! Printing and assertions. Replaces `cuda_std::io`, which used the caller's text as a `printf`
//! format and passed strings without their terminators.

use core::{ffi::c_void, fmt, fmt::Write, panic::PanicInfo};

extern "C" {
    #[doc(hidden)]
    pub fn vprintf(format: *const u8, arguments: *const c_void) -> i32;

    #[doc(hidden)]
    pub fn __assertfail(
        message: *const u8,
        file: *const u8,
        line: u32,
        function: *const u8,
        char_size: usize,
    );
}

/// A C string on the stack, cut off at its capacity. It works when the heap is what failed.
struct CText {
    bytes: [u8; 256],
    length: usize,
    complete: bool,
}

impl CText {
    fn new(text: fmt::Arguments) -> Self {
        let mut this = Self { bytes: [0; 256], length: 0, complete: false };
        this.complete = this.write_fmt(text).is_ok();
        this
    }
}

impl Write for CText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.bytes.len() - 1 - self.length;
        let fits = &text.as_bytes()[..text.floor_char_boundary(room)];
        self.bytes[self.length..][..fits.len()].copy_from_slice(fits);
        self.length += fits.len();
        if fits.len() == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// Prints with one call, so that the lines of different threads do not mix.
#[doc(hidden)]
#[inline(never)]
pub fn print(text: fmt::Arguments) {
    let short = CText::new(text);
    let long = (!short.complete).then(|| alloc::format!("{}\0", text));
    let string = long.as_ref().map_or(short.bytes.as_ptr(), |long| long.as_ptr());
    // SAFETY: the format takes one terminated string, and the argument block holds one.
    unsafe { vprintf("%s\0".as_ptr(), (&raw const string).cast()) };
}

/// Stops the kernel. The driver prints the message with its block and thread.
#[doc(hidden)]
#[inline(never)]
pub fn fail(message: fmt::Arguments, file: &str, line: u32) -> ! {
    let (message, file) = (CText::new(message), CText::new(format_args!("{}", file)));
    // SAFETY: all three strings are terminated.
    unsafe { __assertfail(message.bytes.as_ptr(), file.bytes.as_ptr(), line, "\0".as_ptr(), 1) };
    core::intrinsics::abort()
}

pub(crate) fn report_panic(panic: &PanicInfo) -> ! {
    let (file, line) = panic.location().map_or(("", 0), |at| (at.file(), at.line()));
    fail(format_args!("{}", panic.message()), file, line)
}

#[macro_export]
macro_rules! print {
    ($($arguments:tt)*) => { $crate::io::print(::core::format_args!($($arguments)*)) };
}

#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($arguments:tt)*) => { $crate::print!("{}\n", ::core::format_args!($($arguments)*)) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __assert_compare {
    ($left:expr, $operator:tt, $right:expr) => {
        match (&$left, &$right) {
            (left, right) if *left $operator *right => {}
            (left, right) => $crate::io::fail(
                ::core::format_args!(
                    "{} (left: {:?}, right: {:?})",
                    ::core::stringify!($left $operator $right),
                    left,
                    right
                ),
                ::core::file!(),
                ::core::line!(),
            ),
        }
    };
}

#[macro_export]
macro_rules! assert_eq {
    ($left:expr, $right:expr) => { $crate::__assert_compare!($left, ==, $right) };
}

#[macro_export]
macro_rules! assert_ne {
    ($left:expr, $right:expr) => { $crate::__assert_compare!($left, !=, $right) };
}
