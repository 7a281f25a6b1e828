//! The classes of the Vector API, whose instances compiled code keeps in vector registers.

use ijen_classfile::BasicType;
use ijen_runtime::{ClassRef, FieldRef, Method};

const PACKAGE: &[u8] = b"jdk/incubator/vector";
const SUPPORT_PACKAGE: &[u8] = b"jdk/internal/vm/vector";

/// The size of the widest vector that is compiled, and so the one that the library prefers; `None` if this processor
/// has none.
pub fn preferred_bytes() -> Option<usize> {
    #[cfg(target_arch = "x86_64")]
    return (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(32);
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// Whether a class implements the API. Its final fields never change, and the numbers in its fields are not the user's.
pub fn is_vector_code(class: ClassRef) -> bool {
    class.loader().is_boot() && matches!(class.package(), PACKAGE | SUPPORT_PACKAGE)
}

/// The number that a method of `VectorSupport` gets for an operation, as JDK 21 and later have it.
pub fn operation_number(method: &Method, number: i64) -> i64 {
    const UNSIGNED_CAST: i64 = 18;
    let is_shifted = number >= UNSIGNED_CAST && method.class().field_named("VECTOR_OP_UCAST").is_none();
    number + i64::from(is_shifted)
}

/// What the lanes of an instance stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Numbers.
    Vector,
    /// Whether each lane of a vector is chosen.
    Mask,
    /// Indexes of the lanes of a vector.
    Shuffle,
}

/// A class whose instances have nothing but an array of lanes, and no identity that programs may rely on.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct VectorClass {
    pub class: ClassRef,
    pub role: Role,
    /// The type and the number of the lanes of its species.
    pub lane: BasicType,
    pub length: usize,
    /// The field with the array, and the type of its elements.
    pub payload: FieldRef,
    pub element: BasicType,
}

impl VectorClass {
    /// Reads a name such as `Int256Vector` or `Int256Vector$Int256Mask`. `None` also if its vectors are too wide.
    pub fn of(class: ClassRef) -> Option<Self> {
        use BasicType::{Boolean, Byte, Double, Float, Int, Long, Short};
        // Each with the integers of its size.
        const LANES: [(&[u8], BasicType, BasicType); 6] = [
            (b"/Byte", Byte, Byte),
            (b"/Short", Short, Short),
            (b"/Int", Int, Int),
            (b"/Long", Long, Long),
            (b"/Float", Float, Int),
            (b"/Double", Double, Long),
        ];
        let name = class.name().as_bytes().strip_prefix(PACKAGE).filter(|_| class.is_trusted())?;
        let (rest, lane, index) = LANES.iter().find_map(|it| Some((name.strip_prefix(it.0)?, it.1, it.2)))?;
        let widest = preferred_bytes()?;
        let shapes: [(&[u8], usize); 4] =
            [(b"64Vector", 8), (b"128Vector", 16), (b"256Vector", 32), (b"MaxVector", widest)];
        let (rest, bytes) = shapes.iter().find_map(|it| Some((rest.strip_prefix(it.0)?, it.1)))?;
        let (role, element) = match rest {
            [] => (Role::Vector, lane),
            _ if rest.ends_with(b"Mask") => (Role::Mask, Boolean),
            // Up to JDK 23 the indexes are bytes.
            _ if rest.ends_with(b"Shuffle") => {
                (Role::Shuffle, if class.methods().any(|it| it.name() == "toBitsVector") { index } else { Byte })
            }
            _ => return None,
        };
        let payload = class.superclasses().find_map(|class| class.field_named("payload"))?;
        Some(Self { class, role, lane, length: bytes / lane.size(), payload, element })
    }
}
