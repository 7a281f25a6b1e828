//! The function table of a `JNIEnv`.

use std::mem::offset_of;

use jni_sys::JNINativeInterface__24 as Layout;
use parking_lot::RwLock;

use super::functions::{arrays, calls, classes, critical, exceptions, fields, objects, references, strings};
use super::locals::Ref;
use super::vm;

pub(crate) const LENGTH: usize = size_of::<Layout>() / size_of::<usize>();

#[repr(transparent)]
pub(crate) struct Table(pub [*const (); LENGTH]);

/// The table that an agent has put in the place of the VM's own.
pub(crate) static REPLACEMENT: RwLock<Option<&Table>> = RwLock::new(None);

impl Table {
    /// The table of each `JNIEnv`.
    pub fn current() -> &'static Self {
        REPLACEMENT.read().unwrap_or(if vm::checks_calls() { &super::functions::check::CHECKED } else { &FUNCTIONS })
    }
}

// SAFETY: it holds only the addresses of functions, and never changes.
unsafe impl Sync for Table {}

/// Each line names a slot and gives the functions from there on, once for each type `T` in brackets. The compiler
/// checks against the specification's layout that each line starts where the last one ended.
macro_rules! table {
    ($($slot:ident $([$($type:ty),*])? => $functions:tt;)*) => {{
        let mut table = [std::ptr::null(); LENGTH];
        let mut next = offset_of!(Layout, GetVersion) / size_of::<usize>();
        $(
            assert!(next * size_of::<usize>() == offset_of!(Layout, $slot), stringify!($slot));
            table!(@fill table next $([$($type),*])? $functions);
        )*
        assert!(next == LENGTH);
        Table(table)
    }};
    (@fill $table:ident $next:ident [$($type:ty),*] $functions:tt) => {$({
        type T = $type;
        table!(@fill $table $next $functions);
    })*};
    (@fill $table:ident $next:ident ($($function:expr),*)) => {$(
        $table[$next] = $function as *const ();
        $next += 1;
    )*};
}

pub(crate) static FUNCTIONS: Table = table! {
    GetVersion => (vm::get_version);
    DefineClass => (classes::define, classes::find);
    FromReflectedMethod => (calls::from_reflected, fields::from_reflected, calls::to_reflected);
    GetSuperclass => (classes::superclass, classes::is_assignable);
    ToReflectedField => (fields::to_reflected);
    Throw => (exceptions::throw, exceptions::throw_new, exceptions::occurred);
    ExceptionDescribe => (exceptions::describe, exceptions::clear, exceptions::fatal_error);
    PushLocalFrame => (references::push_frame, references::pop_frame);
    NewGlobalRef => (references::new_global, references::delete_global, references::delete_local);
    IsSameObject => (references::is_same, references::new_local, references::ensure_capacity);
    AllocObject => (objects::allocate, calls::construct_variadic, calls::construct::<calls::List>);
    NewObjectA => (calls::construct::<calls::Array>);
    GetObjectClass => (objects::class_of, objects::is_instance);
    GetMethodID => (calls::find::<false>);
    CallObjectMethod [Ref, u8, i8, u16, i16, i32, i64, f32, f64, ()] =>
        (calls::virtual_variadic::<T>, calls::call_virtual::<T, calls::List>, calls::call_virtual::<T, calls::Array>);
    CallNonvirtualObjectMethod [Ref, u8, i8, u16, i16, i32, i64, f32, f64, ()] =>
        (calls::exact_variadic::<T>, calls::call_exact::<T, calls::List>, calls::call_exact::<T, calls::Array>);
    GetFieldID => (fields::find::<false>);
    GetObjectField [Ref, u8, i8, u16, i16, i32, i64, f32, f64] => (fields::get::<T>);
    SetObjectField [Ref, u8, i8, u16, i16, i32, i64, f32, f64] => (fields::set::<T>);
    GetStaticMethodID => (calls::find::<true>);
    CallStaticObjectMethod [Ref, u8, i8, u16, i16, i32, i64, f32, f64, ()] =>
        (calls::static_variadic::<T>, calls::call_static::<T, calls::List>, calls::call_static::<T, calls::Array>);
    GetStaticFieldID => (fields::find::<true>);
    GetStaticObjectField [Ref, u8, i8, u16, i16, i32, i64, f32, f64] => (fields::get::<T>);
    SetStaticObjectField [Ref, u8, i8, u16, i16, i32, i64, f32, f64] => (fields::set::<T>);
    NewString => (strings::new, strings::length, strings::chars, strings::release::<u16>);
    NewStringUTF => (strings::new_utf, strings::utf_length, strings::utf_chars, strings::release::<u8>);
    GetArrayLength => (arrays::length, arrays::new_of_objects, arrays::get_object, arrays::set_object);
    NewBooleanArray [u8, i8, u16, i16, i32, i64, f32, f64] => (arrays::new::<T>);
    GetBooleanArrayElements [u8, i8, u16, i16, i32, i64, f32, f64] => (arrays::elements::<T>);
    ReleaseBooleanArrayElements [u8, i8, u16, i16, i32, i64, f32, f64] => (arrays::release::<T>);
    GetBooleanArrayRegion [u8, i8, u16, i16, i32, i64, f32, f64] => (arrays::get_region::<T>);
    SetBooleanArrayRegion [u8, i8, u16, i16, i32, i64, f32, f64] => (arrays::set_region::<T>);
    RegisterNatives => (classes::register_natives, classes::unregister_natives);
    MonitorEnter => (objects::enter_monitor, objects::exit_monitor);
    GetJavaVM => (vm::get_java_vm);
    GetStringRegion => (strings::region, strings::utf_region);
    GetPrimitiveArrayCritical => (critical::begin, critical::end);
    GetStringCritical => (strings::chars, strings::release::<u16>);
    NewWeakGlobalRef => (references::new_weak, references::delete_global);
    ExceptionCheck => (exceptions::check);
    NewDirectByteBuffer => (objects::new_direct_buffer, objects::buffer_address, objects::buffer_capacity);
    GetObjectRefType => (references::kind);
    GetModule => (classes::module);
    IsVirtualThread => (objects::is_virtual_thread);
    GetStringUTFLengthAsLong => (strings::long_utf_length);
};
