//! Polynomials modulo 8380417. Results are not reduced further than each function says.

use super::{DEGREE, Field, Twiddles, invert, polynomial, transform, vector_functions};

/// The coefficients, the lowest first.
pub type Polynomial = [i32; DEGREE];

const FIELD: Field = Field { prime: 8_380_417, shift: 32 };
const ROOT: i32 = 1753;

static FORWARD: Twiddles<8> = FIELD.twiddles(ROOT, false);
static BACKWARD: Twiddles<8> = FIELD.twiddles(ROOT, true);

/// The Montgomery product.
#[inline(always)]
fn times(a: i32, b: i32) -> i32 {
    let product = i64::from(a) * i64::from(b);
    let multiple = a.wrapping_mul(b).wrapping_mul(const { FIELD.prime_inverse() });
    ((product - i64::from(multiple) * i64::from(FIELD.prime)) >> FIELD.shift) as i32
}

/// Decompose of FIPS 204, for `2γ₂ = STEP`.
#[inline(always)]
fn decompose_by<const STEP: i32>(values: &Polynomial) -> [Polynomial; 2] {
    let mut parts = [[0; DEGREE]; 2];
    for (index, &value) in values.iter().enumerate() {
        // The prime is just under 2²³, so this is less than a prime away from zero.
        let near = value.wrapping_sub((value.wrapping_add(1 << 22) >> 23).wrapping_mul(FIELD.prime));
        let residue = near + (near >> 31 & FIELD.prime);
        let high = ((residue + STEP / 2 - 1).cast_unsigned() / STEP.cast_unsigned()).cast_signed();
        // All ones unless the high part wraps around to zero.
        let stays = (high - (FIELD.prime - 1) / STEP) >> 31;
        parts[0][index] = residue - high * STEP + !stays;
        parts[1][index] = high & stays;
    }
    parts
}

vector_functions! {
    /// The number-theoretic transform.
    pub fn ntt(values: &Polynomial) -> Polynomial {
        transform(*values, &FORWARD, times)
    }

    /// The reverse of [`ntt`], times 256.
    pub fn inverse_ntt(values: &Polynomial) -> Polynomial {
        invert(*values, &BACKWARD, times)
    }

    /// The product of two transformed polynomials.
    pub fn multiply(a: &Polynomial, b: &Polynomial) -> Polynomial {
        const RESTORE: i32 = FIELD.power(2, 2 * FIELD.shift as usize);
        polynomial(|index| times(a[index], times(b[index], RESTORE)))
    }

    /// Multiplies by `factor / 2³²`.
    pub fn scale(values: &Polynomial, factor: i32) -> Polynomial {
        polynomial(|index| times(values[index], factor))
    }

    /// The low and the high part of each coefficient; `None` unless `step` is the `2γ₂` of a parameter set.
    pub fn decompose(values: &Polynomial, step: i32) -> Option<[Polynomial; 2]> {
        const FINE: i32 = (FIELD.prime - 1) / 44;
        const COARSE: i32 = (FIELD.prime - 1) / 16;
        match step {
            FINE => Some(decompose_by::<FINE>(values)),
            COARSE => Some(decompose_by::<COARSE>(values)),
            _ => None,
        }
    }
}
