//! `vprintf`. The C library formats each number, from a conversion that has been rebuilt here.

use super::Lanes;
use crate::fault::Step;
use std::ffi::CString;

/// Bounds a width or a precision, and with them the size of the text.
const WIDEST: i64 = 4096;

/// The block of arguments, in which each is aligned to its size.
struct Arguments {
    next: u64,
    count: u64,
    lane: usize,
}

impl Arguments {
    fn take(&mut self, lanes: &mut Lanes, bytes: u32) -> Step<u64> {
        let address = self.next.checked_next_multiple_of(bytes.into()).unwrap_or(0);
        (self.next, self.count) = (address.wrapping_add(bytes.into()), self.count + 1);
        lanes.peek(address, bytes, self.lane)
    }

    /// A width or a precision: digits, or `*` for an argument.
    fn size(&mut self, lanes: &mut Lanes, format: &mut &[u8]) -> Step<i64> {
        let size = match format.strip_prefix(b"*") {
            Some(rest) => {
                *format = rest;
                (self.take(lanes, 4)? as i32).into()
            }
            None => take_while(format, b"0123456789")
                .iter()
                .fold(0, |size, digit| (10 * size + i64::from(digit - b'0')).min(WIDEST)),
        };
        Ok(size.clamp(-WIDEST, WIDEST))
    }
}

fn take_while<'a>(text: &mut &'a [u8], allowed: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| allowed.contains(byte)).count());
    taken
}

impl Lanes<'_> {
    /// Prints, and returns the number of arguments as CUDA's `printf` does.
    pub(super) fn printf(&mut self, format: u64, values: u64, lane: usize) -> Step<u64> {
        if format == 0 {
            return Ok(u64::MAX);
        }
        let format = self.c_string(format, lane)?;
        let (mut rest, mut text) = (&format[..], Vec::new());
        let mut arguments = Arguments { next: values, count: 0, lane };
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            match byte {
                b'%' => self.convert(&mut rest, &mut arguments, &mut text)?,
                _ => text.push(byte),
            }
        }
        (self.grid.launch.print)(&text);
        Ok(arguments.count)
    }

    /// Formats the conversion that follows a `%`.
    fn convert(
        &mut self,
        format: &mut &[u8],
        arguments: &mut Arguments,
        text: &mut Vec<u8>,
    ) -> Step {
        let flags = String::from_utf8_lossy(take_while(format, b"-+ #0")).into_owned();
        let width = arguments.size(self, format)? as i32;
        // A negative precision counts as none.
        let precision = if take_while(format, b".").is_empty() {
            -1
        } else {
            arguments.size(self, format)? as i32
        };
        let length = take_while(format, b"hlzjt");
        let Some((&letter, rest)) = format.split_first() else { return Ok(()) };
        *format = rest;

        macro_rules! format_as {
            ($length:literal, $value:expr) => {{
                let conversion = CString::new(format!("%{flags}*.*{}{}", $length, letter as char)).unwrap_or_default();
                let mut buffer = vec![0u8; 2 * WIDEST as usize];
                // SAFETY: the conversion takes two ints and this value, and the buffer's size is given.
                let written = unsafe {
                    libc::snprintf(buffer.as_mut_ptr().cast(), buffer.len(), conversion.as_ptr(), width, precision, $value)
                };
                text.extend(&buffer[..(written.max(0) as usize).min(buffer.len() - 1)]);
            }};
        }
        match letter {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let bits = match length {
                    b"" => 32,
                    b"h" => 16,
                    b"hh" => 8,
                    _ => 64,
                };
                let top = arguments.take(self, bits.max(32) / 8)? << (64 - bits);
                let value = if b"di".contains(&letter) {
                    (top.cast_signed() >> (64 - bits)).cast_unsigned()
                } else {
                    top >> (64 - bits)
                };
                format_as!("ll", value)
            }
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'a' | b'A' => {
                let value = f64::from_bits(arguments.take(self, 8)?);
                format_as!("", value)
            }
            b'c' | b's' | b'p' => {
                let value = arguments.take(self, if letter == b'c' { 4 } else { 8 })?;
                let mut word = match (letter, value) {
                    (b'c', _) => vec![value as u8],
                    (b'p', 0) => b"(nil)".into(),
                    (b'p', _) => format!("{value:#x}").into(),
                    (_, 0) => b"(null)".into(),
                    _ => self.c_string(value, arguments.lane)?,
                };
                word.truncate(
                    usize::try_from(precision)
                        .ok()
                        .filter(|_| letter == b's')
                        .unwrap_or(usize::MAX),
                );
                let padding =
                    vec![b' '; (width.unsigned_abs() as usize).saturating_sub(word.len())];
                let parts = if flags.contains('-') || width < 0 {
                    [word, padding]
                } else {
                    [padding, word]
                };
                text.extend(parts.concat());
            }
            b'%' => text.push(b'%'),
            _ => text.extend([b'%', letter]),
        }
        Ok(())
    }
}
