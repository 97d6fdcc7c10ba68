//! Number formats that scripts written for the SDK expect.

/// C's `%e`, as in `3.141593e+00`. Rust's `{:e}` writes the exponent differently.
pub fn scientific(value: f64) -> String {
    let rust = format!("{value:.6e}");
    let parts =
        rust.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    parts.map_or(rust.clone(), |(digits, power)| format!("{digits}e{power:+03}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn scientific_is_as_in_c() {
        let printed = [std::f64::consts::PI, 0.01, 0.0, -1.5e120, f64::NAN].map(super::scientific);
        assert_eq!(
            printed,
            ["3.141593e+00", "1.000000e-02", "0.000000e+00", "-1.500000e+120", "NaN"]
        );
    }
}
