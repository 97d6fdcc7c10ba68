//! What a file says about the colours that its values stand for. It is carried to the output, never applied.

use png::{CodingIndependentCodePoints, Info, ScaledFloat, SourceChromaticities};

#[derive(Clone, Debug, Default)]
pub struct ColourSpace {
    /// An ICC profile.
    pub profile: Option<Vec<u8>>,
    /// A PNG's cICP chunk: the primaries, the transfer function, the matrix and the range.
    pub code_points: Option<[u8; 4]>,
    /// A PNG's gAMA chunk.
    pub gamma: Option<ScaledFloat>,
    /// A PNG's cHRM chunk.
    pub chromaticities: Option<SourceChromaticities>,
}

impl ColourSpace {
    pub fn of_profile(profile: Option<Vec<u8>>) -> Self {
        Self { profile, ..Self::default() }
    }

    pub fn add_chunks(&mut self, png: &Info) {
        self.code_points =
            png.coding_independent_code_points.map(|it: CodingIndependentCodePoints| {
                let range = it.is_video_full_range_image.into();
                [it.color_primaries, it.transfer_function, it.matrix_coefficients, range]
            });
        // An sRGB chunk overrides these two, and says what is assumed anyway.
        if png.srgb.is_none() {
            (self.gamma, self.chromaticities) = (png.gama_chunk, png.chrm_chunk);
        }
    }

    /// The profile, if it is for this kind of values.
    pub fn profile_for(&self, has_colour: bool) -> Option<&[u8]> {
        let kind = if has_colour { b"RGB " } else { b"GRAY" };
        self.profile.as_deref().filter(|profile| profile.get(16..20) == Some(kind))
    }

    /// The names of the PNG chunks without which a viewer, which assumes sRGB, would show other colours.
    pub fn telling_chunks(&self) -> impl Iterator<Item = &'static str> {
        let differs = |value: ScaledFloat, srgb: f32| (value.into_value() - srgb).abs() > 0.002;
        let is_overridden = self.profile.is_some() || self.code_points.is_some();
        let gamma = self.gamma.is_some_and(|it| differs(it, 1.0 / 2.2));
        let primaries = self.chromaticities.is_some_and(|it| {
            let srgb = [(0.3127, 0.329), (0.64, 0.33), (0.3, 0.6), (0.15, 0.06)];
            let mut points = [it.white, it.red, it.green, it.blue].into_iter().zip(srgb);
            points.any(|(point, srgb)| differs(point.0, srgb.0) || differs(point.1, srgb.1))
        });
        [
            (self.code_points.is_some_and(|it| it != [1, 13, 0, 1]), "colour space (cICP)"),
            (gamma && !is_overridden, "gamma (gAMA)"),
            (primaries && !is_overridden, "chromaticities (cHRM)"),
        ]
        .into_iter()
        .filter_map(|(is_telling, name)| is_telling.then_some(name))
    }
}
