//! The exceptions that a VM knows by name.

macro_rules! exceptions {
    ($($package:literal: $($name:ident)*;)*) => {
        /// The exceptions that the VM itself raises or tests for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Exception { $($($name,)*)* }

        impl Exception {
            /// The class's name in internal form.
            pub fn class_name(self) -> &'static str {
                match self { $($(Self::$name => concat!($package, stringify!($name)),)*)* }
            }
        }
    };
}

exceptions! {
    "java/lang/":
        AbstractMethodError ArithmeticException ArrayIndexOutOfBoundsException ArrayStoreException BootstrapMethodError
        ClassCastException ClassCircularityError ClassFormatError ClassNotFoundException CloneNotSupportedException
        Error ExceptionInInitializerError IllegalAccessError IllegalAccessException IllegalArgumentException
        IllegalMonitorStateException IllegalStateException IllegalThreadStateException IncompatibleClassChangeError
        IndexOutOfBoundsException InstantiationError InstantiationException InternalError InterruptedException
        LinkageError NegativeArraySizeException NoClassDefFoundError NoSuchFieldError NoSuchMethodError
        NullPointerException OutOfMemoryError SecurityException StackOverflowError StringIndexOutOfBoundsException
        UnsatisfiedLinkError UnsupportedClassVersionError UnsupportedOperationException VerifyError
        VirtualMachineError;
    "java/lang/reflect/": InvocationTargetException;
}

impl Exception {
    /// Whether it says that a class or member is not of the sort, or the access, that its user was compiled for.
    pub fn is_incompatibility(self) -> bool {
        matches!(self, Self::IllegalAccessError | Self::IncompatibleClassChangeError | Self::InstantiationError)
    }
}
