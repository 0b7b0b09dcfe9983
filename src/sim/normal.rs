//! Normal draws, by Box and Muller's method or by inversion, with no branch and no call.
//!
//! The radius comes from 52 bits, which reaches 8.5 deviations. The series err by less than 1e-13.

use std::f64::consts::FRAC_PI_2;

use super::elementary::{logarithm, series, uniform};

/// Two independent standard normal draws.
#[inline(always)]
pub fn pair<const FUSED: bool>(first: u64, second: u64) -> (f64, f64) {
    let radius = (-2.0 * logarithm::<FUSED>(uniform(first))).sqrt();
    // An angle within 45 degrees of an axis; two spare bits choose the axis and its direction.
    let angle = (uniform(second) - 0.5) * FRAC_PI_2;
    let square = angle * angle;
    let sine = angle
        * series::<FUSED, _>(
            square,
            [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0, 1.0 / 6_227_020_800.0],
        );
    let cosine = series::<FUSED, _>(
        square,
        [
            1.0,
            -0.5,
            1.0 / 24.0,
            -1.0 / 720.0,
            1.0 / 40_320.0,
            -1.0 / 3_628_800.0,
            1.0 / 479_001_600.0,
            -1.0 / 87_178_291_200.0,
        ],
    );
    let cosine = f64::from_bits(cosine.to_bits() ^ second << 63);
    let (x, y) = if second & 2 == 0 { (cosine, sine) } else { (sine, cosine) };
    (radius * x, radius * y)
}

/// The draw with this share of the distribution below it, for shares no nearer than 2e-11 to 0 or 1.
///
/// Wichura, "The percentage points of the normal distribution" (1988).
#[inline(always)]
pub fn quantile(share: f64) -> f64 {
    const CENTRE: [[f64; 8]; 2] = [
        [
            3.3871328727963665,
            133.14166789178438,
            1971.5909503065513,
            13731.69376550946,
            45921.95393154987,
            67265.7709270087,
            33430.57558358813,
            2509.0809287301227,
        ],
        [
            1.0,
            42.31333070160091,
            687.1870074920579,
            5394.196021424751,
            21213.794301586597,
            39307.89580009271,
            28729.085735721943,
            5226.495278852854,
        ],
    ];
    const TAIL: [[f64; 8]; 2] = [
        [
            1.4234371107496835,
            4.630337846156546,
            5.769497221460691,
            3.6478483247632045,
            1.2704582524523684,
            0.2417807251774506,
            0.022723844989269184,
            0.0007745450142783414,
        ],
        [
            1.0,
            2.053191626637759,
            1.6763848301838038,
            0.6897673349851,
            0.14810397642748008,
            0.015198666563616457,
            0.0005475938084995345,
            1.0507500716444169e-9,
        ],
    ];
    let offset = share - 0.5;
    let (near, far) = (0.180625 - offset * offset, (-logarithm::<true>(0.5 - offset.abs())).sqrt() - 1.6);
    let centre = (offset * series::<true, _>(near, CENTRE[0]), series::<true, _>(near, CENTRE[1]));
    let tail = (series::<true, _>(far, TAIL[0]).copysign(offset), series::<true, _>(far, TAIL[1]));
    let (above, below) = if near >= 0.0 { centre } else { tail };
    above / below
}
