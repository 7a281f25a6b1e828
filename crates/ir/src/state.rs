//! Frame states: what the interpreter needs to go on from a point of compiled code.

use ijen_classfile::BasicType;

use crate::Value;

/// An index into [`crate::Graph::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateId(pub u32);

/// One frame of the interpreter. The state of a node is its innermost frame, which alone lists objects and elided locks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrameState {
    /// The frame that it is inlined in, which is in a call.
    pub caller: Option<StateId>,
    /// A method of the compilation's list.
    pub method: u16,
    /// Where the interpreter is in the method's code.
    pub position: u32,
    /// How many monitors the compiled code has entered for this frame.
    pub locks: u16,
    /// The live registers.
    pub registers: Vec<u16>,
    /// The objects that must be allocated first.
    pub objects: Vec<VirtualObject>,
    /// The monitors that must be entered first, each as the depth of its frame, outermost first.
    pub elided_locks: Vec<u16>,
    /// The values of the registers, then of each object's fields, and then the objects of the elided locks.
    pub values: Vec<Value>,
}

/// An object that escape analysis has replaced with the values of its fields.
#[derive(Clone, Debug, PartialEq)]
pub struct VirtualObject {
    /// Its [`crate::Op::Virtual`].
    pub identity: Value,
    /// The id of its class.
    pub class: u32,
    /// How it is made.
    pub shape: Shape,
    /// The offset and type of each field or element.
    pub fields: Vec<(u16, BasicType)>,
}

/// How a virtual object is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// By `new`.
    Instance,
    /// As an array with one element for each field.
    Array,
    /// By a `valueOf` that shares the boxes of small numbers (JLS §5.1.7).
    Box {
        /// The array of shared boxes, as an object of the compilation's list.
        cache: u16,
        /// The number in the first.
        least: i16,
    },
    /// As an instance with an array, whose elements are the lanes of its one field, a vector.
    Vector {
        /// The offset of the field for the array.
        payload: u16,
        /// Each element is the low bits of its lane.
        element: BasicType,
        /// The number of lanes.
        length: u8,
        /// The size of a lane.
        stride: u8,
    },
}
