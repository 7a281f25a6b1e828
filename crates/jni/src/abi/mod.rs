//! The C calling convention: what the processors have in common, and a module of machine code for each.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;

use arch::{EXTRA_NUMBER, INTEGER_NUMBERS, PLACEHOLDER_STORAGE, STACK_STORAGE, trampoline};
use smallvec::SmallVec;

pub(crate) use arch::{VaList, forward_variadic, stub_code};

const INTEGER_REGISTERS: usize = INTEGER_NUMBERS.len();
const FLOAT_REGISTERS: usize = 8;

#[derive(Default)]
#[repr(C)]
struct Registers {
    integers: [u64; INTEGER_REGISTERS],
    floats: [u64; FLOAT_REGISTERS],
    extra: u64,
}

/// Where a value of a foreign call is passed; the library's `VMStorage`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    /// One of the registers for integer arguments, by position.
    Integer(u8),
    /// The one further register that the convention uses: `rax` or `x8`.
    Extra,
    Float(u8),
    /// A word of the arguments on the stack.
    Stack(u16),
    /// The value is not passed, but is the address of the function.
    Function,
    /// The value is the address of the buffer for a result that takes several registers.
    ReturnBuffer,
    /// The value is the address at which to save `errno`.
    CapturedState,
}

impl Storage {
    /// Decodes the `type` and the `indexOrOffset` of a `VMStorage`.
    pub fn of(storage_type: i8, index: usize) -> Option<Self> {
        match (storage_type, index) {
            (0, EXTRA_NUMBER) => Some(Self::Extra),
            (0, _) => INTEGER_NUMBERS.iter().position(|&it| it == index).map(|position| Self::Integer(position as u8)),
            (1, ..FLOAT_REGISTERS) => Some(Self::Float(index as u8)),
            (STACK_STORAGE, _) if index.is_multiple_of(8) => (index / 8).try_into().ok().map(Self::Stack),
            (PLACEHOLDER_STORAGE, _) => [Self::Function, Self::ReturnBuffer, Self::CapturedState].get(index).copied(),
            _ => None,
        }
    }

    /// The words that a register takes in a return buffer.
    pub fn words(self) -> usize {
        if matches!(self, Self::Float(_)) { 2 } else { 1 }
    }
}

impl Registers {
    #[inline]
    fn at(&mut self, storage: Storage) -> &mut u64 {
        match storage {
            Storage::Integer(position) => &mut self.integers[usize::from(position)],
            Storage::Float(position) => &mut self.floats[usize::from(position)],
            Storage::Extra => &mut self.extra,
            _ => unreachable!("the library puts no result and no argument of a function elsewhere"),
        }
    }
}

/// The arguments of a call of a C function, each where the convention wants it.
#[derive(Default)]
pub(crate) struct Call {
    registers: Registers,
    integers: usize,
    floats: usize,
    stack: SmallVec<[u64; 16]>,
}

/// Both registers in which a C function may leave its result. A narrow value has junk above it.
#[repr(C)]
pub(crate) struct Results {
    pub integer: u64,
    pub float: f64,
}

impl Call {
    /// Adds a pointer, or an integer that has been extended to at least 32 bits.
    #[inline]
    pub fn push_integer(&mut self, bits: u64) {
        match self.registers.integers.get_mut(self.integers) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.integers += 1;
    }

    /// Adds a `float` or a `double`.
    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.registers.floats.get_mut(self.floats) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.floats += 1;
    }

    /// Puts an argument in a register or on the stack.
    #[inline]
    pub fn set(&mut self, storage: Storage, bits: u64) {
        let Storage::Stack(word) = storage else {
            *self.registers.at(storage) = bits;
            return;
        };
        self.stack.resize(self.stack.len().max(usize::from(word) + 1), 0);
        self.stack[usize::from(word)] = bits;
    }

    /// A register that holds a part of the result, after [`Call::run`] has returned `first`.
    #[inline]
    pub fn result(&mut self, first: &Results, storage: Storage) -> u64 {
        match storage {
            Storage::Extra => first.integer,
            Storage::Float(0) => first.float.to_bits(),
            _ => *self.registers.at(storage),
        }
    }

    /// # Safety
    /// `function` is the address of a C function that takes these arguments.
    #[inline]
    pub unsafe fn run(&mut self, function: usize) -> Results {
        // SAFETY: the caller vouches for the function, and the stack words are a slice.
        unsafe { trampoline(function, &mut self.registers, self.stack.as_ptr(), self.stack.len()) }
    }
}

/// A call that C code has made to a stub.
#[repr(C)]
pub(crate) struct Incoming {
    registers: Registers,
    stack: *const u64,
}

impl Incoming {
    /// # Safety
    /// The caller has passed an argument there.
    pub unsafe fn argument(&mut self, storage: Storage) -> u64 {
        match storage {
            // SAFETY: the caller's promise.
            Storage::Stack(word) => unsafe { self.stack.add(word.into()).read() },
            _ => *self.registers.at(storage),
        }
    }

    /// Sets a register for the return, after all arguments have been read.
    pub fn set_result(&mut self, storage: Storage, bits: u64) {
        *self.registers.at(storage) = bits;
    }
}

/// The size of an upcall stub in bytes.
pub(crate) const STUB_SIZE: usize = 32;
