//! The rules that code can break, with HotSpot's words for each.

use ijen_classfile::{Bci, Opcode, StackMapError};

use crate::{Algorithm, JavaError};

macro_rules! problems {
    ($class:ident; $(
        $variant:ident $({ $($field:ident: $type:ty),* })? => $message:literal $(| $inferred:literal)?,
    )*) => {
        /// The rule that a method breaks. Each is documented by its message; a second one is type inference's.
        #[derive(Copy, Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Problem {$(
            #[doc = concat!("`", $message, "`" $(, " or `", $inferred, "`")?)]
            $variant $({ $(#[doc = "See the message."] $field: $type),* })?,
        )*}

        impl Problem {
            pub(crate) fn message(self, algorithm: Algorithm, $class: &str) -> String {
                match self {$(
                    Self::$variant $({ $($field),* })? => match algorithm {
                        $(Algorithm::TypeInference => format!($inferred),)?
                        _ => format!($message),
                    },
                )*}
            }
        }
    };
}

problems! { class;
    TooComplex => "Method is too complex to verify",
    BadDescriptor => "Illegal descriptor in class {class}",
    TooManyArguments => "Signature has too many arguments",
    ArgumentsExceedLocals => "Arguments can't fit into locals",

    BadInstruction { bci: Bci } => "Bad instruction" | "Illegal instruction found at offset {bci}",
    TruncatedInstruction { bci: Bci } =>
        "Bad instruction" | "Code stops in the middle of instruction  starting at offset {bci}",
    SubroutineInNewClass { opcode: u8 } => "Bad instruction: {opcode:02x}",
    InvokeDynamicInOldClass => "invokedynamic bytecode is not supported in this class file version",
    BadTarget { target: i32 } =>
        "Expecting a stackmap frame at branch target {target}" | "Illegal target of jump or branch",
    NonZeroPadding => "Nonzero padding byte in lookupswitch or tableswitch" | "Non zero padding bytes in switch",
    UnsortedSwitch => "Bad lookupswitch instruction" | "Unsorted lookup switch",
    BadArrayType => "Illegal newarray instruction" | "Bad type passed to newarray",
    BadConstantIndex { index: u16 } =>
        "Illegal constant pool index {index} in class {class}" | "Illegal constant pool index",
    BadConstantKind { index: u16 } =>
        "Illegal type at constant pool entry {index} in class {class}" | "Illegal type in constant pool",
    FieldOfArray { index: u16 } => "Expecting reference to class in class {class} at constant pool index {index}",
    NewOfArray => "Illegal new instruction" | "Illegal creation of multi-dimensional array",
    TooManyDimensions =>
        "Illegal anewarray instruction, array has more than 255 dimensions" | "Array with too many dimensions",
    MultiArrayOfClass => "Illegal constant pool index in multianewarray instruction" | "Illegal dimension argument",
    BadDimensions { count: u8 } =>
        "Illegal dimension in multianewarray instruction: {count}" | "Illegal dimension argument",
    BadArgumentCount =>
        "Inconsistent args count operand in invokeinterface" | "Inconsistent args_size for invokeinterface",
    NonZeroInterfaceOperand => "Fourth operand byte of invokeinterface must be zero",
    NonZeroDynamicOperand => "Third and fourth operand bytes of invokedynamic must be zero",
    CallToInternalMethod => "Illegal call to internal method",
    InitWithoutInvokeSpecial => "Illegal call to internal method" | "Must call initializers using invokespecial",
    InitWithResult => "Return type must be void in <init> method",
    SpecialCallOfStranger =>
        "Bad invokespecial instruction: current class isn't assignable to reference class."
        | "Illegal use of nonvirtual function call",
    SpecialCallOutsideDirectInterfaces =>
        "Bad invokespecial instruction: interface method to invoke is not in a direct superinterface.",
    SpecialCallOfIndirectInterface =>
        "Bad invokespecial instruction: interface method reference is in an indirect superinterface.",
    BadLocalIndex => "Local variable table overflow" | "Illegal local variable number",
    FallsOffEnd => "Control flow falls through code end" | "Falling off the end of the code",

    BadHandlerStart { bci: Bci } => "Illegal exception table start_pc {bci}" | "Illegal exception table range",
    BadHandlerEnd { bci: Bci } => "Illegal exception table end_pc {bci}" | "Illegal exception table range",
    BadHandlerTarget { bci: Bci } => "Illegal exception table handler_pc {bci}" | "Illegal exception table handler",
    BadCatchType { handler: Bci } =>
        "Catch type is not a subclass of Throwable in exception handler {handler}"
        | "catch_type not a subclass of Throwable",
    BadVariableStart { bci: Bci } => "Illegal local variable table start_pc {bci}",
    BadVariableLength { length: u16 } => "Illegal local variable table length {length}",

    MalformedStackMap { error: StackMapError } => "StackMapTable format error: {error}",
    BadFrameSize => "StackMapTable format error: bad type array size",
    BadUninitializedOffset => "StackMapTable format error: bad offset for Uninitialized",
    BadFrameOffset => "StackMapTable error: bad offset",
    MissingFrame => "Expecting a stack map frame",
    FrameMismatch => "Instruction type does not match stack map",
    BranchMismatch { target: Bci } => "Inconsistent stackmap frames at branch target {target}",
    HandlerMismatch { handler: Bci } => "Stack map does not match the one at exception handler {handler}",
    StackHeightsDiffer { new: usize, old: usize } => "Inconsistent stack height {new} != {old}",
    StackTypesDiffer => "Mismatched stack types",

    StackUnderflow => "Operand stack underflow" | "Unable to pop operand off an empty stack",
    StackOverflow => "Operand stack overflow" | "Stack size too large",
    BadOperand { wanted: &'static str } => "Bad type on operand stack" | "Expecting to find {wanted} on stack",
    BadArray { opcode: Opcode, wanted: &'static str } =>
        "Bad type on operand stack in {opcode}" | "Expecting to find {wanted} on stack",
    SplitValue => "Bad type on operand stack" | "Attempt to split long or double on the stack",
    BadLocal { index: u16 } => "Bad local variable type" | "Register {index} contains wrong type",
    BadLocalPair { index: u16, high: u16 } =>
        "Bad local variable type" | "Register pair {index}/{high} contains wrong type",
    UnsetLocal { index: u16 } => "Bad local variable type" | "Accessing value from uninitialized register {index}",
    UnsetLocalPair { index: u16, high: u16 } =>
        "get long/double overflows locals" | "Accessing value from uninitialized register pair {index}/{high}",
    LoadOfReturnAddress { index: u16 } => "Cannot load return address from register {index}",
    BadReturnType => "Bad return type" | "Wrong return type in function",
    MissingResult => "Method expects a return value" | "Wrong return type in function",
    UnexpectedResult => "Method does not expect a return value" | "Wrong return type in function",
    BadThrow => "Can only throw Throwable objects",
    BadFieldOwner => "Bad type on operand stack in putfield" | "Incompatible type for getting or setting field",
    BadFieldValue => "Bad type in putfield/putstatic",
    BadReceiver => "Incompatible object argument for function call",
    BadSpecialReceiver => "Incompatible object argument for invokespecial",
    BadArgument => "Incompatible argument to function",
    ProtectedAccess { opcode: Opcode } => "Bad access to protected data in {opcode}" | "Bad access to protected data",
    ProtectedInit => "Bad access to protected <init> method" | "Bad access to protected data",

    BadInitOperand => "Bad operand type when invoking <init>" | "Expecting to find unitialized object on stack",
    WrongInitOfThis => "Bad <init> method call" | "Call to wrong initialization method",
    WrongInitOfNew => "Call to wrong <init> method" | "Call to wrong initialization method",
    ReturnBeforeInit =>
        "Constructor must call super() or this() before return" | "Constructor must call super() or this()",
    NewAlreadyOnStack => "Uninitialized object on stack at creating point",

    RecursiveSubroutine => "Recursive call to jsr entry",
    SeveralReturns => "Multiple returns to single jsr",
    ReturnOutsideSubroutine => "Illegal return from subroutine",
}

impl Problem {
    /// The error that HotSpot throws for it.
    pub const fn java_error(self) -> JavaError {
        match self {
            Self::BadDescriptor
            | Self::ArgumentsExceedLocals
            | Self::BadHandlerStart { .. }
            | Self::BadHandlerEnd { .. }
            | Self::BadHandlerTarget { .. }
            | Self::BadVariableStart { .. }
            | Self::BadVariableLength { .. }
            | Self::MalformedStackMap { .. }
            | Self::BadFrameSize
            | Self::BadUninitializedOffset => JavaError::ClassFormat,
            _ => JavaError::Verify,
        }
    }
}
