//! Calling Java methods from Rust.

use ijen_classfile::{BasicType, FieldType};

use crate::{ClassRef, Exception, MethodRef, Thread, Thrown, Value};

impl Thread {
    /// Calls exactly `method`, with the receiver first among `args`. It links the method's class, but does not
    /// initialize it. Arguments that do not fit the method are an `IllegalArgumentException`.
    pub fn call(&mut self, method: MethodRef, args: &[Value]) -> Result<Value, Thrown> {
        self.check_arguments(method, args)?;
        // SAFETY: `check_arguments` has linked the class and checked the arguments.
        unsafe { self.call_unchecked(method, args) }
    }

    /// Like [`Thread::call`], for the method that the class of the receiver, `args[0]`, selects (JVMS §5.4.6).
    pub fn call_virtual(&mut self, method: MethodRef, args: &[Value]) -> Result<Value, Thrown> {
        self.check_arguments(method, args)?;
        // SAFETY: `check_arguments` has linked the class and checked the arguments.
        unsafe { self.call_virtual_unchecked(method, args) }
    }

    /// Like [`Thread::call`], but it neither links the class nor checks the arguments.
    ///
    /// ```compile_fail,E0133
    /// # fn confuse(t: &mut ijen_runtime::Thread, method: ijen_runtime::MethodRef) {
    /// t.call_unchecked(method, &[1.into()]);
    /// # }
    /// ```
    ///
    /// # Safety
    /// The method's class is linked or trusted, and `args` has a value of the right type for the receiver, which is
    /// not null, and for each parameter. The method is no class initializer, unless the runtime is initializing.
    pub unsafe fn call_unchecked(&mut self, method: MethodRef, args: &[Value]) -> Result<Value, Thrown> {
        self.check_native_stack()?;
        // SAFETY: the caller's promise.
        let result = unsafe { self.runtime().engine.invoke(self, method, args) }?;
        // Compiled code does not poll when it returns, and this may be the end of an initializer or of the thread.
        self.check_fault()?;
        Ok(result)
    }

    /// Like [`Thread::call_virtual`], but it does not check the arguments.
    ///
    /// # Safety
    /// As for [`Thread::call_unchecked`], but the receiver may be null.
    pub unsafe fn call_virtual_unchecked(&mut self, method: MethodRef, args: &[Value]) -> Result<Value, Thrown> {
        let Some(receiver) = args.first().and_then(|receiver| receiver.handle()) else {
            return Err(self.raise(Exception::NullPointerException));
        };
        let selected = self.select(self.class_of(self.obj(receiver)), method)?;
        // SAFETY: the selected method takes the same types (JVMS §5.4.2), and a class with an instance is linked.
        unsafe { self.call_unchecked(selected, args) }
    }

    fn check_arguments(&mut self, method: MethodRef, args: &[Value]) -> Result<(), Thrown> {
        let class = method.class();
        self.link(class)?;
        let (receiver, parameters) = args.split_at(usize::from(!method.is_static()).min(args.len()));
        let mut fits = args.len() == method.basic_types().0.len() + usize::from(!method.is_static())
            // An initializer's code is freed once it has run, and a linker method takes what no descriptor says.
            && method.name() != "<clinit>"
            && !method.is_signature_polymorphic();
        match *receiver {
            [Value::Reference(None)] => return Err(self.raise(Exception::NullPointerException)),
            [Value::Reference(Some(object))] => fits &= self.is_instance(self.obj(object), class),
            [_] => fits = false,
            _ => {}
        }
        for (parameter, &value) in method.signature().parameters().zip(parameters) {
            fits = fits && self.has_type(value, class, parameter)?;
        }
        if fits {
            return Ok(());
        }
        Err(self.throw(Exception::IllegalArgumentException, format_args!("the arguments do not fit '{method}'")))
    }

    /// Whether a value has the type that a descriptor of `from` names. That type is loaded unless the value is null.
    pub(crate) fn has_type(&mut self, value: Value, from: ClassRef, wanted: FieldType<'_>) -> Result<bool, Thrown> {
        use BasicType::{Boolean, Byte, Char, Double, Float, Int, Long, Reference, Short};
        Ok(match (value, wanted.basic_type()) {
            (Value::Int(_), Int) | (Value::Long(_), Long) | (Value::Float(_), Float) | (Value::Double(_), Double) => {
                true
            }
            (Value::Int(_), kind @ (Boolean | Byte | Char | Short)) => {
                Value::primitive(kind, value.to_slot(self)) == value
            }
            (Value::Reference(None), Reference) => true,
            (Value::Reference(Some(object)), Reference) => {
                let class = self.load_class(from.loader(), wanted.class_name().expect("it is a reference type"))?;
                self.is_instance(self.obj(object), class)
            }
            _ => false,
        })
    }
}
