//! Java values as an embedder holds them.

use std::fmt;
use std::sync::{Arc, Mutex};

use ijen_runtime::{Context, Global, Handle, Obj};

/// The references of dropped objects, which only a thread of the VM can release.
static DROPPED: Mutex<Vec<Global>> = Mutex::new(Vec::new());

/// A global reference that may be dropped on any thread.
struct Reference(Option<Global>);

impl Drop for Reference {
    fn drop(&mut self) {
        DROPPED.lock().expect("a panic aborts").extend(self.0.take());
    }
}

/// A strong reference to a Java object. Any thread may keep it for any time: only a [`super::Java`] can reach the
/// object, and a process has one VM.
#[derive(Clone)]
pub struct Object(Arc<Reference>);

impl Object {
    pub(super) fn new(context: &Context, object: Obj<'_>) -> Self {
        let dropped = std::mem::take(&mut *DROPPED.lock().expect("a panic aborts"));
        for global in dropped {
            global.release(context);
        }
        Self(Arc::new(Reference(Some(Global::strong(context, object)))))
    }

    pub(super) fn handle(&self, context: &Context) -> Handle {
        context
            .root(self.0.0.as_ref().and_then(|global| global.get(context)).expect("a strong reference has its object"))
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Object")
    }
}

/// A Java exception, as an error.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{description}")]
pub struct Exception {
    /// The `Throwable`; `None` only if the class library could make none.
    pub object: Option<Object>,
    /// The result of its `toString`.
    pub description: String,
}

macro_rules! values {
    ($($(#[$doc:meta])* $variant:ident($type:ty),)*) => {
        /// An argument or a result.
        #[derive(Clone, Debug)]
        pub enum Value {
            /// What a `void` method returns.
            Void,
            /// The null reference.
            Null,
            $($(#[$doc])* $variant($type),)*
        }

        $(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self, Value> {
                if let Value::$variant(value) = value { Ok(value) } else { Err(value) }
            }
        })*
    };
}

values! {
    /// A `boolean`.
    Boolean(bool),
    /// A `byte`.
    Byte(i8),
    /// A `char`.
    Char(u16),
    /// A `short`.
    Short(i16),
    /// An `int`.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A `String`, by its characters. A surrogate without its partner becomes U+FFFD.
    String(String),
    /// Any other object.
    Object(Object),
}

/// A Rust type that a result can be read as.
pub trait FromValue: Sized {
    /// Converts a value, or returns it as the error if it has another type.
    fn from_value(value: Value) -> Result<Self, Value>;
}

impl FromValue for Value {
    fn from_value(value: Value) -> Result<Self, Value> {
        Ok(value)
    }
}

/// Discards any result.
impl FromValue for () {
    fn from_value(_: Value) -> Result<Self, Value> {
        Ok(())
    }
}

/// `None` is null.
impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Result<Self, Value> {
        if let Value::Null = value { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<&Object> for Value {
    fn from(object: &Object) -> Self {
        Self::Object(object.clone())
    }
}
