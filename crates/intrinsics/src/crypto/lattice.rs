//! The polynomials of ML-KEM and ML-DSA. Each method returns 1, and its tables of factors are not read.

use ijen_binding::{Bindings, intrinsics};
use ijen_crypto::lattice::{DEGREE, ml_dsa, ml_kem};
use ijen_runtime::Obj;

use super::{exactly, replace};
use crate::view::{Pod, cells, subslice, write};

pub(crate) const ML_KEM: Bindings = Bindings {
    class: "com/sun/crypto/provider/ML_KEM",
    natives: &[],
    intrinsics: intrinsics![
        "implKyberNtt([S[S)" => |values: Obj| answer(values, &ml_kem::ntt(exactly(values)?))?,
        "implKyberInverseNtt([S[S)" => |values: Obj| answer(values, &ml_kem::inverse_ntt(exactly(values)?))?,
        "implKyberNttMult([S[S[S[S)" => |product: Obj, a: Obj, b: Obj| {
            answer(product, &ml_kem::multiply(exactly(a)?, exactly(b)?))?
        },
        // The bytecode writes to the first term, which the library also passes as the result.
        "implKyberAddPoly([S[S[S)" => |_sum: Obj, a: Obj, b: Obj| answer(a, &ml_kem::add(exactly(a)?, exactly(b)?))?,
        "implKyberAddPoly([S[S[S[S)" => |sum: Obj, a: Obj, b: Obj, c: Obj| {
            answer(sum, &ml_kem::add(&ml_kem::add(exactly(a)?, exactly(b)?), exactly(c)?))?
        },
        "implKyberBarrettReduce([S)" => |values: Obj| answer(values, &ml_kem::reduce(exactly(values)?))?,
        "implKyber12To16([BI[SI)" => |bytes: &[u8], from: usize, target: Obj, count: usize| {
            let mut pairs = [[0; 2]; DEGREE / 2];
            let pairs = pairs.get_mut(..count / 2).filter(|_| count.is_multiple_of(2))?;
            ml_kem::unpack(subslice(bytes, from, 3 * pairs.len())?.as_chunks().0, pairs);
            write(pairs.as_flattened(), cells::<i16>(target).get(..count)?, |value| value);
            1
        },
    ],
};

pub(crate) const ML_DSA: Bindings = Bindings {
    class: "sun/security/provider/ML_DSA",
    natives: &[],
    intrinsics: intrinsics![
        "implDilithiumAlmostNtt([I[I)" => |values: Obj| answer(values, &ml_dsa::ntt(exactly(values)?))?,
        "implDilithiumAlmostInverseNtt([I[I)" => |values: Obj| answer(values, &ml_dsa::inverse_ntt(exactly(values)?))?,
        "implDilithiumNttMult([I[I[I)" => |product: Obj, a: Obj, b: Obj| {
            answer(product, &ml_dsa::multiply(exactly(a)?, exactly(b)?))?
        },
        "implDilithiumMontMulByConstant([II)" => |values: Obj, factor: i32| {
            answer(values, &ml_dsa::scale(exactly(values)?, factor))?
        },
        "implDilithiumDecomposePoly([I[I[III)" => |values: Obj, low: Obj, high: Obj, step: i32| {
            let parts = ml_dsa::decompose(exactly(values)?, step).filter(|_| high.len() == DEGREE)?;
            replace(low, &parts[0])?;
            answer(high, &parts[1])?
        },
    ],
};

#[inline(always)]
fn answer<T: Pod>(target: Obj<'_>, values: &[T; DEGREE]) -> Option<i32> {
    replace(target, values).map(|()| 1)
}
