//! The attributes that format checking knows.

macro_rules! standard_attributes {
    ($($name:ident $major:literal,)*) => {
        /// A standard attribute of a class or its parts.
        #[derive(Copy, Clone, Debug, PartialEq, Eq)]
        pub(crate) enum StandardAttribute {
            $($name,)*
        }

        impl StandardAttribute {
            #[inline]
            pub fn of(name: &[u8]) -> Option<Self> {
                $(if name == stringify!($name).as_bytes() {
                    return Some(Self::$name);
                })*
                None
            }

            pub fn name(self) -> &'static str {
                [$(stringify!($name),)*][self as usize]
            }

            /// The first major version in which it has a meaning (JVMS table 4.7-B). Before that it is ignored.
            #[inline]
            pub fn first_major(self) -> u16 {
                [$($major,)*][self as usize]
            }
        }
    };
}

// HotSpot reads `MethodParameters` and type annotations in older versions than the JVMS asks.
standard_attributes! {
    Code 45,
    LineNumberTable 45,
    LocalVariableTable 45,
    StackMapTable 50,
    Signature 49,
    LocalVariableTypeTable 49,
    Exceptions 45,
    ConstantValue 45,
    SourceFile 45,
    InnerClasses 45,
    MethodParameters 45,
    Synthetic 45,
    Deprecated 45,
    SourceDebugExtension 45,
    EnclosingMethod 49,
    AnnotationDefault 49,
    RuntimeVisibleAnnotations 49,
    RuntimeInvisibleAnnotations 49,
    RuntimeVisibleParameterAnnotations 49,
    RuntimeInvisibleParameterAnnotations 49,
    RuntimeVisibleTypeAnnotations 49,
    RuntimeInvisibleTypeAnnotations 49,
    BootstrapMethods 51,
    NestHost 55,
    NestMembers 55,
    Record 60,
    PermittedSubclasses 61,
}
