#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod arrays;
mod big_integer;
mod chars;
mod coding;
pub mod concat;
mod crypto;
mod math;
mod numbers;
mod object;
mod pieces;
mod platform;
mod search;
mod sorting;
mod string_coding;
mod string_object;
mod strings;
mod system;
mod unsafe_api;
mod view;

use ijen_binding::Bindings;
use unsafe_api::access;

/// The intrinsics, and the natives that handle what they decline.
///
/// It is a `static` so that their code is generated in this crate, and not in each one that names the table.
pub static BINDINGS: &[Bindings] = &[
    object::OBJECT,
    strings::STRING,
    strings::ABSTRACT_STRING_BUILDER,
    strings::STRING_BUILDER,
    string_coding::LATIN1,
    string_coding::UTF16,
    string_coding::STRING_CODING,
    string_coding::ISO_8859_1,
    arrays::FILL_AND_COPY,
    arrays::OTHERS,
    arrays::EQUALITY,
    arrays::MISMATCHES,
    arrays::HASHES,
    big_integer::BIG_INTEGER,
    big_integer::MUTABLE_BIG_INTEGER,
    sorting::QUICKSORT,
    coding::CRC_32,
    coding::CRC_32C,
    coding::ADLER_32,
    coding::BASE_64_ENCODER,
    coding::BASE_64_DECODER,
    crypto::digests::DIGEST_BASE,
    crypto::digests::MD5,
    crypto::digests::SHA_1,
    crypto::digests::SHA_256,
    crypto::digests::SHA_512,
    crypto::digests::SHA_3,
    crypto::digests::SHA_3_PARALLEL,
    crypto::aes::AES,
    crypto::aes::CODEBOOK,
    crypto::aes::COUNTER_MODE,
    crypto::aes::BLOCK_CHAINING,
    crypto::aes::GHASH,
    crypto::chacha20::CHACHA_20,
    crypto::chacha20::POLY_1305,
    crypto::curves::P_256,
    crypto::curves::CURVE_25519,
    crypto::lattice::ML_KEM,
    crypto::lattice::ML_DSA,
    system::SYSTEM,
    platform::STRING_UTF16,
    platform::ATOMIC_LONG,
    platform::VECTOR_SUPPORT,
    numbers::FLOAT,
    numbers::DOUBLE,
    numbers::INTEGER,
    numbers::LONG,
    numbers::PRECONDITIONS,
    numbers::INDEX_CHECKS,
    numbers::NULL_CHECKS,
    math::MATH,
    math::STRICT_MATH,
    math::TRANSCENDENTAL,
    access::REFERENCE,
    access::BOOLEAN,
    access::BYTE,
    access::CHAR,
    access::SHORT,
    access::INT,
    access::LONG,
    access::FLOAT,
    access::DOUBLE,
    access::UNALIGNED_CHAR,
    access::UNALIGNED_SHORT,
    access::UNALIGNED_INT,
    access::UNALIGNED_LONG,
    access::ATOMIC_BYTE,
    access::ATOMIC_SHORT,
    access::ATOMIC_INT,
    access::ATOMIC_LONG,
    access::FENCES,
    concat::JOIN,
    unsafe_api::memory::MEMORY,
    unsafe_api::memory::MISMATCH,
    unsafe_api::scoped::SCOPED_MEMORY_ACCESS,
];

#[cfg(test)]
mod tests {
    use ijen_regcode::intrinsics::IntrinsicId;

    use super::BINDINGS;

    #[test]
    fn a_method_that_has_an_id_is_bound_by_it() {
        let mut bound = 0;
        for id in IntrinsicId::ALL {
            let name = id.signature().split('(').next().unwrap();
            for bindings in BINDINGS.iter().filter(|bindings| id.classes().contains(&bindings.class)) {
                for &(pattern, _) in bindings.intrinsics {
                    if pattern == name || pattern.contains('(') && id.signature().starts_with(pattern) {
                        assert_eq!(pattern, id.signature(), "in {}", bindings.class);
                        bound += 1;
                    }
                }
            }
        }
        assert!(bound > 100, "only {bound} methods were checked");
    }
}
