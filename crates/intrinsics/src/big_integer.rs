//! The inner loops of `BigInteger`, whose magnitudes are `int[]`s with the most significant word first.

use std::cell::Cell;

use ijen_binding::{Bindings, Unused, allocate, intrinsics};
use ijen_classfile::BasicType;
use ijen_crypto::limbs;
use ijen_runtime::{Context, Obj};
use smallvec::SmallVec;

use super::view::{cells, subslice};

pub(crate) const BIG_INTEGER: Bindings = Bindings {
    class: "java/math/BigInteger",
    natives: &[],
    intrinsics: intrinsics![
        "implMultiplyToLen([II[II[I)" =>
            |context: &Context, x: &[u32], x_length: usize, y: &[u32], y_length: usize, product: Option<Obj>| {
                let length = x_length + y_length;
                let product = product.filter(|it| it.len() >= length).or_else(|| try_new_words(context, length))?;
                multiply(x.get(..x_length)?, y.get(..y_length)?, product)?
            },
        "implSquareToLen([II[II)" => |x: &[u32], length: usize, square: Obj, square_length: usize| {
            if square_length != 2 * length || square.len() != square_length {
                return None;
            }
            multiply(x.get(..length)?, x.get(..length)?, square)?
        },
        "implMulAdd([I[IIII)" => |sum: Obj, x: &[u32], below: usize, length: usize, factor: u32| {
            let start = sum.len().checked_sub(below + length)?;
            multiply_add(subslice(cells(sum), start, length)?, x.get(..length)?, factor)
        },
        "montReduce([I[III)" => |number: Obj, modulus: &[u32], length: usize, inverse: u32| {
            if number.len() != 2 * length || length * length > MAX_PRODUCTS {
                return None;
            }
            let modulus = modulus.get(..length).filter(|it| it.first().is_some_and(|&top| top != 0))?;
            montgomery_reduce(cells(number), modulus, inverse);
            number
        },
        "implMontgomeryMultiply([I[I[IIJ[I)" =>
            |x: &[u32], y: &[u32], modulus: &[u32], length: usize, inverse: u64, product: Obj| {
                montgomery_multiply([x.get(..length)?, y.get(..length)?], modulus.get(..length)?, inverse, product)?
            },
        "implMontgomerySquare([I[IIJ[I)" => |x: &[u32], modulus: &[u32], length: usize, inverse: u64, product: Obj| {
            montgomery_multiply([x.get(..length)?; 2], modulus.get(..length)?, inverse, product)?
        },
        "add([I[I)" => |context: &Context, x: &[u32], y: &[u32]| add(context, x, y)?,
        "subtract([I[I)" => |context: &Context, big: Obj, little: &[u32]| {
            let difference = try_new_words(context, (little.len() <= big.len()).then_some(big.len())?)?;
            // SAFETY: the copy is new, and has the original's class and length.
            unsafe { difference.copy_body_from(big) };
            propagate_carry(cells(difference), little, u32::borrowing_sub);
            difference
        },
        "shiftLeftImplWorker([I[IIII)" => |target: Obj, source: Obj, to: usize, distance: u32, count: usize| {
            let source = cells(source).get(..=count)?;
            let target = subslice(cells(target), to, count)?;
            let distance = (1..32).contains(&distance).then(|| 32 - distance)?;
            for (pair, word) in source.windows(2).zip(target) {
                word.set(funnel_shift(pair, distance));
            }
        },
        "shiftRightImplWorker([I[IIII)" => |target: Obj, source: Obj, to: usize, distance: u32, count: usize| {
            if to > 1 || !(1..32).contains(&distance) {
                return None;
            }
            let source = cells(source).get(..=count)?;
            let target = subslice(cells(target), to, count)?;
            for (pair, word) in source.windows(2).zip(target).rev() {
                word.set(funnel_shift(pair, distance));
            }
        },
    ],
};

pub(crate) const MUTABLE_BIG_INTEGER: Bindings = Bindings {
    class: "java/math/MutableBigInteger",
    natives: &[],
    intrinsics: intrinsics![
        "mulsub([I[IIII)" => |_this: Unused, rest: Obj, x: &[u32], factor: u32, length: usize, before: usize| {
            multiply_subtract(subslice(cells(rest), before + 1, length)?, x.get(..length)?, factor)
        },
    ],
};

/// A product of more words than this takes milliseconds, so it is left to the bytecode, which lets a safepoint in.
const MAX_PRODUCTS: usize = 1 << 25;

/// Room for numbers in 64-bit limbs, which take a quarter of the multiplications of 32-bit words.
type Scratch = SmallVec<[u64; 256]>;

fn try_new_words(context: &Context, length: usize) -> Option<Obj<'_>> {
    allocate::try_new_array(context, context.core().array_of(BasicType::Int), length.try_into().ok()?)
}

/// Converts a number into the start of `room`, the least significant limb first, and gives it with the room left.
#[inline(always)]
fn to_limbs<'a>(words: &[u32], room: &'a mut [u64]) -> (&'a [u64], &'a mut [u64]) {
    let (limbs, rest) = room.split_at_mut(words.len().div_ceil(2));
    let (top, pairs) = words.as_rchunks();
    for (limb, &[high, low]) in limbs.iter_mut().zip(pairs.iter().rev()) {
        *limb = u64::from(high) << 32 | u64::from(low);
    }
    if let [word] = *top {
        limbs[pairs.len()] = word.into();
    }
    (limbs, rest)
}

#[inline(always)]
fn write_limbs(limbs: &[u64], words: &[Cell<u32>]) {
    let (top, pairs) = words.as_rchunks();
    for (&limb, [high, low]) in limbs.iter().zip(pairs.iter().rev()) {
        high.set((limb >> 32) as u32);
        low.set(limb as u32);
    }
    if let [word] = top {
        word.set(limbs[pairs.len()] as u32);
    }
}

/// Gives `consume` the limbs of the product, and as much room again.
#[inline(always)]
fn with_product<T>(x: &[u32], y: &[u32], consume: impl FnOnce(&mut [u64], &mut [u64]) -> T) -> Option<T> {
    if !(1..=MAX_PRODUCTS).contains(&(x.len() * y.len())) {
        return None;
    }
    let length = x.len().div_ceil(2) + y.len().div_ceil(2);
    let mut scratch = Scratch::new();
    scratch.resize(2 * length, 0);
    let (product, room) = scratch.split_at_mut(length);
    let (first, rest) = to_limbs(x, room);
    if std::ptr::eq(x, y) {
        limbs::square(first, product);
    } else {
        limbs::multiply(first, to_limbs(y, rest).0, product);
    }
    Some(consume(product, room))
}

/// Writes the product at the start of `target`, which may be one of the factors.
fn multiply<'t>(x: &[u32], y: &[u32], target: Obj<'t>) -> Option<Obj<'t>> {
    let words = cells::<u32>(target).get(..x.len() + y.len())?;
    with_product(x, y, |product, _| write_limbs(product, words))?;
    Some(target)
}

/// Writes the Montgomery product of two numbers as long as the modulus at the start of `target`.
fn montgomery_multiply<'t>([x, y]: [&[u32]; 2], modulus: &[u32], inverse: u64, target: Obj<'t>) -> Option<Obj<'t>> {
    let words = cells::<u32>(target).get(..modulus.len()).filter(|words| words.len() % 2 == 0)?;
    with_product(x, y, |product, room| {
        let modulus = to_limbs(modulus, room).0;
        let result = limbs::montgomery_reduce(product, modulus, inverse)?;
        write_limbs(result, words);
        Some(target)
    })?
}

/// Adds `x * factor` to a number as long as `x`, and returns the word that is carried out.
fn multiply_add(sum: &[Cell<u32>], x: &[u32], factor: u32) -> u32 {
    sum.iter().zip(x).rev().fold(0, |carry, (word, &other)| {
        let (low, high) = factor.carrying_mul_add(other, word.get(), carry);
        word.set(low);
        high
    })
}

/// Subtracts `x * factor` from a number as long as `x`, and returns the word that is borrowed.
fn multiply_subtract(rest: &[Cell<u32>], x: &[u32], factor: u32) -> u32 {
    rest.iter().zip(x).rev().fold(0, |borrow, (word, &other)| {
        let (low, high) = factor.carrying_mul(other, borrow);
        let (difference, is_short) = word.get().overflowing_sub(low);
        word.set(difference);
        high + u32::from(is_short)
    })
}

/// Adds or subtracts a number that is no longer than `words`; the result is the carry out of their top.
#[inline]
fn propagate_carry(words: &[Cell<u32>], other: &[u32], step: impl Fn(u32, u32, bool) -> (u32, bool)) -> bool {
    let apply = |carry, word: &Cell<u32>, operand| {
        let (result, carry) = step(word.get(), operand, carry);
        word.set(result);
        carry
    };
    let (high, low) = words.split_at(words.len() - other.len());
    let carry = low.iter().zip(other).rev().fold(false, |carry, (word, &operand)| apply(carry, word, operand));
    carry && high.iter().rev().all(|word| apply(true, word, 0))
}

fn add<'t>(context: &'t Context, x: &[u32], y: &[u32]) -> Option<Obj<'t>> {
    let (long, short) = if x.len() < y.len() { (y, x) } else { (x, y) };
    let sum = try_new_words(context, long.len())?;
    sum.write_elements(0, long);
    if !propagate_carry(cells(sum), short, u32::carrying_add) {
        return Some(sum);
    }
    let longer = try_new_words(context, long.len() + 1)?;
    longer.set_element(0, 1u32);
    // SAFETY: both are `int[]`.
    unsafe { sum.copy_elements(0, longer, 1, long.len()) };
    Some(longer)
}

/// Montgomery reduction of a number twice as long as the modulus, which leaves the result in its upper half.
fn montgomery_reduce(number: &[Cell<u32>], modulus: &[u32], inverse: u32) {
    let length = modulus.len();
    let mut overflows = 0u32;
    for start in (1..=length).rev() {
        let (above, window) = number[..start + length].split_at(start);
        let carry = multiply_add(window, modulus, inverse.wrapping_mul(window[length - 1].get()));
        overflows += u32::from(propagate_carry(above, &[carry], u32::carrying_add));
    }
    let result = &number[..length];
    while overflows > 0 || result.iter().map(Cell::get).ge(modulus.iter().copied()) {
        overflows -= u32::from(propagate_carry(result, modulus, u32::borrowing_sub) && overflows > 0);
    }
}

/// Shifts two words right as one number, and returns the low word.
#[inline]
fn funnel_shift(pair: &[Cell<u32>], distance: u32) -> u32 {
    ((u64::from(pair[0].get()) << 32 | u64::from(pair[1].get())) >> distance) as u32
}
