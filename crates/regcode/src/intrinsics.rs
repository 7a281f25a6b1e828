//! The library's methods that the compiler replaces with instructions of its own, each with an id.
//!
//! This is the one place that names them. Their Rust bodies, which the interpreter calls, are bound to the same ids.

use ijen_classfile::BasicType;
use ijen_runtime::Method;

/// Takes groups of `classes { id name descriptor, … }`. The start of a descriptor stands for all overloads that have it.
macro_rules! intrinsics {
    ($($($class:literal)|+ { $($id:ident $name:literal $descriptor:literal,)+ })+) => {
        /// A method of the class library that is known by its meaning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum IntrinsicId {
            $($(#[doc = concat!("`", $name, $descriptor, "`")] $id,)+)+
        }

        impl IntrinsicId {
            /// Every id.
            pub const ALL: &[Self] = &[$($(Self::$id,)+)+];

            /// The classes that declare the method, in internal form.
            pub const fn classes(self) -> &'static [&'static str] {
                match self {
                    $($(Self::$id)|+ => &[$($class),+],)+
                }
            }

            /// The method's name and then its descriptor, by which a Rust body is bound to it.
            pub const fn signature(self) -> &'static str {
                match self {
                    $($(Self::$id => concat!($name, $descriptor),)+)+
                }
            }

            /// The id for a class name in internal form, a method name and a descriptor. Most classes are rejected by
            /// the length of their name alone.
            pub fn find(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Self> {
                $(if $(class == $class.as_bytes())||+ {
                    let rows = &[$((Self::$id, $name, $descriptor),)+];
                    if let Some(id) = find_row(rows, name, descriptor) {
                        return Some(id);
                    }
                })+
                None
            }
        }
    };
}

fn find_row(rows: &[(IntrinsicId, &str, &str)], name: &[u8], descriptor: &[u8]) -> Option<IntrinsicId> {
    let row = rows.iter().find(|row| name == row.1.as_bytes() && descriptor.starts_with(row.2.as_bytes()));
    row.map(|row| row.0)
}

intrinsics! {
    "java/lang/Math" | "java/lang/StrictMath" {
        Sqrt "sqrt" "(D)D",
        Floor "floor" "(D)D",
        Ceil "ceil" "(D)D",
        Rint "rint" "(D)D",
        RoundFloat "round" "(F)I",
        RoundDouble "round" "(D)J",
        FmaFloat "fma" "(FFF)F",
        FmaDouble "fma" "(DDD)D",
        AbsInt "abs" "(I)I",
        AbsLong "abs" "(J)J",
        AbsFloat "abs" "(F)F",
        AbsDouble "abs" "(D)D",
        MinInt "min" "(II)I",
        MinLong "min" "(JJ)J",
        MinFloat "min" "(FF)F",
        MinDouble "min" "(DD)D",
        MaxInt "max" "(II)I",
        MaxLong "max" "(JJ)J",
        MaxFloat "max" "(FF)F",
        MaxDouble "max" "(DD)D",
        AddExactInt "addExact" "(II)I",
        AddExactLong "addExact" "(JJ)J",
        SubtractExactInt "subtractExact" "(II)I",
        SubtractExactLong "subtractExact" "(JJ)J",
        MultiplyExactInt "multiplyExact" "(II)I",
        MultiplyExactLong "multiplyExact" "(JJ)J",
        FloorDivInt "floorDiv" "(II)I",
        FloorDivLong "floorDiv" "(JJ)J",
        FloorModInt "floorMod" "(II)I",
        FloorModLong "floorMod" "(JJ)J",
        MultiplyHigh "multiplyHigh" "(JJ)J",
        UnsignedMultiplyHigh "unsignedMultiplyHigh" "(JJ)J",
    }
    "java/lang/Math" {
        Pow "pow" "(DD)D",
    }
    "java/lang/Integer" {
        IntValueOf "valueOf" "(I)Ljava/lang/Integer;",
        IntBitCount "bitCount" "(I)I",
        IntLeadingZeros "numberOfLeadingZeros" "(I)I",
        IntTrailingZeros "numberOfTrailingZeros" "(I)I",
        IntReverseBytes "reverseBytes" "(I)I",
        IntReverse "reverse" "(I)I",
        IntHighestOneBit "highestOneBit" "(I)I",
        IntCompress "compress" "(II)I",
        IntExpand "expand" "(II)I",
        IntRotateLeft "rotateLeft" "(II)I",
        IntRotateRight "rotateRight" "(II)I",
        IntCompare "compare" "(II)I",
        IntCompareUnsigned "compareUnsigned" "(II)I",
        IntDivideUnsigned "divideUnsigned" "(II)I",
        IntRemainderUnsigned "remainderUnsigned" "(II)I",
    }
    "java/lang/Long" {
        LongValueOf "valueOf" "(J)Ljava/lang/Long;",
        LongBitCount "bitCount" "(J)I",
        LongLeadingZeros "numberOfLeadingZeros" "(J)I",
        LongTrailingZeros "numberOfTrailingZeros" "(J)I",
        LongReverseBytes "reverseBytes" "(J)J",
        LongReverse "reverse" "(J)J",
        LongHighestOneBit "highestOneBit" "(J)J",
        LongCompress "compress" "(JJ)J",
        LongExpand "expand" "(JJ)J",
        LongRotateLeft "rotateLeft" "(JI)J",
        LongRotateRight "rotateRight" "(JI)J",
        LongCompare "compare" "(JJ)I",
        LongCompareUnsigned "compareUnsigned" "(JJ)I",
        LongDivideUnsigned "divideUnsigned" "(JJ)J",
        LongRemainderUnsigned "remainderUnsigned" "(JJ)J",
    }
    "java/lang/Character" {
        CharValueOf "valueOf" "(C)Ljava/lang/Character;",
    }
    "java/lang/Float" {
        FloatToRawBits "floatToRawIntBits" "(F)I",
        FloatToBits "floatToIntBits" "(F)I",
        FloatFromBits "intBitsToFloat" "(I)F",
        FloatCompare "compare" "(FF)I",
        FloatFromHalf "float16ToFloat" "(S)F",
        FloatToHalf "floatToFloat16" "(F)S",
    }
    "java/lang/Double" {
        DoubleToRawBits "doubleToRawLongBits" "(D)J",
        DoubleToBits "doubleToLongBits" "(D)J",
        DoubleFromBits "longBitsToDouble" "(J)D",
        DoubleCompare "compare" "(DD)I",
    }
    "java/lang/String" {
        StringLength "length" "()I",
        StringIsEmpty "isEmpty" "()Z",
        StringCharAt "charAt" "(I)C",
        StringCoder "coder" "()B",
        StringIsLatin1 "isLatin1" "()Z",
        StringHashCode "hashCode" "()I",
        StringEquals "equals" "(Ljava/lang/Object;)Z",
        StringCompareTo "compareTo" "(Ljava/lang/String;)I",
        StringStartsWith "startsWith" "(Ljava/lang/String;",
        StringEndsWith "endsWith" "(Ljava/lang/String;)Z",
        StringIndexOf "indexOf" "(I)I",
        StringIndexOfFrom "indexOf" "(II)I",
        StringIndexOfString "indexOf" "(Ljava/lang/String;)I",
        StringIndexOfStringFrom "indexOf" "(Ljava/lang/String;I)I",
        Substring "substring" "(I",
    }
    "java/lang/StringUTF16" {
        Utf16GetChar "getChar" "([BI)C",
        Utf16PutChar "putChar" "([BII)V",
        Compress "compress" "([CI[BII)I",
    }
    "java/lang/StringLatin1" {
        Inflate "inflate" "([BI[CII)V",
    }
    "java/lang/StringCoding" {
        CountPositives "countPositives" "([BII)I",
        HasNegatives "hasNegatives" "([BII)Z",
        EncodeAscii "implEncodeAsciiArray" "([CI[BII)I",
    }
    "sun/nio/cs/ISO_8859_1$Encoder" {
        EncodeLatin1 "implEncodeISOArray" "([CI[BII)I",
    }
    "java/util/Arrays" {
        CopyOf "copyOf" "([",
        CopyOfRange "copyOfRange" "([",
    }
    "jdk/internal/util/ArraysSupport" {
        Mismatch "mismatch" "([",
    }
    "java/lang/StringBuilder" | "java/lang/AbstractStringBuilder" {
        AppendChar "append" "(C)",
        AppendString "append" "(Ljava/lang/String;)",
        BuilderToString "toString" "()Ljava/lang/String;",
    }
    "java/lang/Class" {
        ClassIsInstance "isInstance" "(Ljava/lang/Object;)Z",
        ClassCast "cast" "(Ljava/lang/Object;)Ljava/lang/Object;",
        ClassSuperclass "getSuperclass" "()Ljava/lang/Class;",
        ClassIsArray "isArray" "()Z",
        ClassIsPrimitive "isPrimitive" "()Z",
        ClassIsInterface "isInterface" "()Z",
        ClassIsAssignableFrom "isAssignableFrom" "(Ljava/lang/Class;)Z",
    }
    "java/lang/Object" {
        ObjectGetClass "getClass" "()Ljava/lang/Class;",
        ObjectClone "clone" "()Ljava/lang/Object;",
        ObjectHashCode "hashCode" "()I",
    }
    "java/lang/reflect/Array" {
        ArrayLength "getLength" "(Ljava/lang/Object;)I",
        NewArray "newArray" "(Ljava/lang/Class;I)",
    }
    "java/lang/System" {
        ArrayCopy "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V",
        IdentityHashCode "identityHashCode" "(Ljava/lang/Object;)I",
    }
    "java/lang/Thread" {
        ScopedValueCache "scopedValueCache" "()[Ljava/lang/Object;",
        OnSpinWait "onSpinWait" "()V",
        CurrentThread "currentThread" "()Ljava/lang/Thread;",
        CurrentCarrierThread "currentCarrierThread" "()Ljava/lang/Thread;",
    }
    "java/lang/ref/Reference" {
        ReachabilityFence "reachabilityFence" "(Ljava/lang/Object;)V",
        ReferenceGet "get" "()Ljava/lang/Object;",
        RefersTo "refersTo0" "(Ljava/lang/Object;)Z",
    }
    "java/lang/ref/Reference" | "java/lang/ref/PhantomReference" {
        ReferenceClear "clear0" "()V",
    }
    "java/lang/invoke/MethodHandleImpl" {
        ProfileBoolean "profileBoolean" "(Z[I)Z",
        IsCompileConstant "isCompileConstant" "(Ljava/lang/Object;)Z",
    }
    "jdk/internal/reflect/Reflection" {
        GetCallerClass "getCallerClass" "()Ljava/lang/Class;",
    }
    "jdk/internal/vm/vector/VectorSupport" {
        VectorRebox "maybeRebox" "(",
        VectorFromBits "fromBitsCoerced" "(",
        VectorBroadcast "broadcastCoerced" "(",
        VectorFirstLanes "indexPartiallyInUpperRange" "(",
        VectorAddIndex "indexVector" "(",
        VectorLoad "load" "(",
        VectorLoadMasked "loadMasked" "(",
        VectorStore "store" "(",
        VectorStoreMasked "storeMasked" "(",
        VectorUnary "unaryOp" "(",
        VectorBinary "binaryOp" "(",
        VectorTernary "ternaryOp" "(",
        VectorShift "broadcastInt" "(",
        VectorCompare "compare" "(",
        VectorBlend "blend" "(",
        VectorRearrange "rearrangeOp" "(",
        VectorShuffleIota "shuffleIota" "(",
        VectorOfShuffle "shuffleToVector" "(",
        VectorConvert "convert" "(",
        VectorInsert "insert" "(",
        VectorExtract "extract" "(",
        VectorReduce "reductionCoerced" "(",
        VectorReduceMask "maskReductionCoerced" "(",
        VectorTest "test" "(",
    }
    "java/util/Objects" {
        RequireNonNull "requireNonNull" "(Ljava/lang/Object;",
    }
    "java/util/Objects" | "jdk/internal/util/Preconditions" {
        CheckIndexInt "checkIndex" "(II",
        CheckIndexLong "checkIndex" "(JJ",
        CheckFromToIndexInt "checkFromToIndex" "(III",
        CheckFromToIndexLong "checkFromToIndex" "(JJJ",
        CheckFromIndexSizeInt "checkFromIndexSize" "(III",
        CheckFromIndexSizeLong "checkFromIndexSize" "(JJJ",
    }
    "jdk/internal/misc/Unsafe" {
        LoadFence "loadFence" "()V",
        LoadLoadFence "loadLoadFence" "()V",
        StoreFence "storeFence" "()V",
        StoreStoreFence "storeStoreFence" "()V",
        FullFence "fullFence" "()V",
        AllocateInstance "allocateInstance" "(Ljava/lang/Class;)Ljava/lang/Object;",
    }
}

/// Whether a method has the body that the JDK has shipped, which neither a patch nor an agent has replaced.
fn is_original(method: &Method) -> bool {
    method.class().is_trusted() && method.version() == method.class()
}

impl IntrinsicId {
    /// The id of a method that has the library's own body.
    pub fn of(method: &Method) -> Option<Self> {
        if !is_original(method) {
            return None;
        }
        Self::find(method.class().name().as_bytes(), method.name().as_bytes(), method.descriptor().as_bytes())
    }
}

/// What an [`UnsafeAccess`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum AccessOp {
    Get,
    Put,
    /// Weak or strong.
    CompareAndSet,
    CompareAndExchange,
    GetAndAdd,
    GetAndSet,
}

/// How an [`UnsafeAccess`] is ordered with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessOrder {
    /// The method's name has no mode, or says only that the address may be unaligned.
    Default,
    /// A mode that is weaker than volatile, such as acquire or opaque.
    Weak,
    /// Sequentially consistent (JLS §17.4.4).
    Volatile,
}

/// One of the several hundred methods of `Unsafe` that take an object and an offset, or an address. Their names are
/// regular, so they are described and not listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnsafeAccess {
    /// The operation.
    pub op: AccessOp,
    /// The type in memory.
    pub kind: BasicType,
    /// The memory order.
    pub order: AccessOrder,
    /// Whether it takes an address.
    pub is_absolute: bool,
}

impl UnsafeAccess {
    /// The access that a method makes, if it is one of these and has the library's own body.
    pub fn of(method: &Method) -> Option<Self> {
        let is_absolute = method.descriptor().starts_with(b"(J");
        let is_access = method.class().name() == "jdk/internal/misc/Unsafe"
            && (is_absolute || method.descriptor().starts_with(b"(Ljava/lang/Object;J"));
        if !is_access || !is_original(method) {
            return None;
        }
        let (op, order) = parse_access_name(&method.name().to_str_lossy())?;
        let operand = if is_absolute { 1 } else { 2 };
        let kind = if op == AccessOp::Get { method.result_type() } else { *method.basic_types().0.get(operand)? };
        Some(Self { op, kind, order, is_absolute })
    }
}

/// Splits a name such as `getAndAddIntAcquire`.
fn parse_access_name(name: &str) -> Option<(AccessOp, AccessOrder)> {
    const MODES: [(&str, AccessOrder); 7] = [
        ("Volatile", AccessOrder::Volatile),
        ("Acquire", AccessOrder::Weak),
        ("Release", AccessOrder::Weak),
        ("Opaque", AccessOrder::Weak),
        ("Plain", AccessOrder::Weak),
        ("Unaligned", AccessOrder::Default),
        ("", AccessOrder::Default),
    ];
    const TYPES: [&str; 9] = ["Boolean", "Byte", "Short", "Char", "Int", "Long", "Float", "Double", "Reference"];
    let (stem, order) = MODES.iter().find_map(|&(mode, order)| Some((name.strip_suffix(mode)?, order)))?;
    let op = match TYPES.iter().find_map(|suffix| stem.strip_suffix(suffix))? {
        "get" => AccessOp::Get,
        "put" => AccessOp::Put,
        "compareAndSet" | "weakCompareAndSet" => AccessOp::CompareAndSet,
        "compareAndExchange" => AccessOp::CompareAndExchange,
        "getAndAdd" => AccessOp::GetAndAdd,
        "getAndSet" => AccessOp::GetAndSet,
        _ => return None,
    };
    Some((op, order))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn class_name_and_descriptor_all_choose_the_id() {
        assert_eq!(IntrinsicId::find(b"java/lang/StrictMath", b"abs", b"(J)J"), Some(IntrinsicId::AbsLong));
        assert_eq!(IntrinsicId::find(b"java/lang/Math", b"pow", b"(DD)D"), Some(IntrinsicId::Pow));
        assert_eq!(IntrinsicId::find(b"java/lang/StrictMath", b"pow", b"(DD)D"), None);
        assert_eq!(IntrinsicId::find(b"java/lang/Math", b"floorMod", b"(JI)I"), None);
        assert_eq!(IntrinsicId::find(b"java/util/Objects", b"checkIndex", b"(JJ)J"), Some(IntrinsicId::CheckIndexLong));
    }

    #[test]
    fn the_name_of_an_access_gives_its_operation_and_order() {
        assert_eq!(parse_access_name("putLongVolatile"), Some((AccessOp::Put, AccessOrder::Volatile)));
        assert_eq!(parse_access_name("getIntUnaligned"), Some((AccessOp::Get, AccessOrder::Default)));
        assert_eq!(parse_access_name("weakCompareAndSetIntPlain"), Some((AccessOp::CompareAndSet, AccessOrder::Weak)));
        assert_eq!(parse_access_name("getAndBitwiseOrInt"), None);
    }
}
