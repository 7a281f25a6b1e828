//! The fields of the two curves that TLS uses most.

use ijen_binding::{Bindings, Unused, intrinsics};
use ijen_crypto::curves::{curve25519_multiply, p256_multiply};
use ijen_runtime::Obj;

use super::{exactly, replace};

pub(crate) const P_256: Bindings = Bindings {
    class: "sun/security/util/math/intpoly/MontgomeryIntegerPolynomialP256",
    natives: &[],
    intrinsics: intrinsics![
        "mult([J[J[J)" => |_this: Unused, a: Obj, b: Obj, product: Obj| {
            replace(product, &p256_multiply(*exactly(a)?, *exactly(b)?)?)?
        },
    ],
};

/// The limbs of a product may differ from the bytecode's, but are as small and stand for the same element.
pub(crate) const CURVE_25519: Bindings = Bindings {
    class: "sun/security/util/math/intpoly/IntegerPolynomial25519",
    natives: &[],
    intrinsics: intrinsics![
        "mult([J[J[J)" => |_this: Unused, a: Obj, b: Obj, product: Obj| {
            replace(product, &curve25519_multiply(&{ *exactly(a)? }, &{ *exactly(b)? })?)?
        },
        "square([J[J)" => |_this: Unused, a: Obj, square: Obj| {
            let a = *exactly(a)?;
            replace(square, &curve25519_multiply(&a, &a)?)?
        },
    ],
};
