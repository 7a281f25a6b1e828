//! Arrays.

use std::iter::successors;
use std::ops::Range;

use ijen_heap::Primitive;
use ijen_runtime::{ClassRef, Exception, Handle, Thread, Thrown, Trigger};
use jni_sys::{JNI_ABORT, JNI_COMMIT};

use super::checked_range;
use crate::env::Env;
use crate::locals::Ref;
use crate::pointers::{Elements, Out};
use crate::types::JniType;

pub extern "C" fn length(env: Env, array: Ref) -> i32 {
    env.run(|t| array.require(t).map(|array| t.obj(array).len() as i32))
}

pub extern "C" fn new<T: JniType>(env: Env, length: i32) -> Ref {
    env.run_for_value(|t| t.new_array(t.core().array_of(T::KIND), length))
}

/// The element type of an array class with its number of dimensions; any other class with 0.
fn innermost(class: ClassRef) -> (usize, ClassRef) {
    successors(Some(class), |class| class.component()).enumerate().last().unwrap_or((0, class))
}

pub extern "C" fn new_of_objects(env: Env, length: i32, component: Ref, initial: Ref) -> Ref {
    env.run_for_value(|t| {
        let component = component.class(t)?;
        t.initialize(innermost(component).1, Trigger::Reflection)?;
        let class = t.array_class(component)?;
        let array = t.new_array(class, length)?;
        if let Some(initial) = initial.get(t) {
            for index in 0..length as usize {
                // SAFETY: the JNI specification makes the C code answer for the type of the initial element.
                unsafe { t.obj(array).set_ref_element(index, Some(initial)) };
            }
        }
        Ok(array)
    })
}

fn element_at(t: &mut Thread, array: Ref, index: i32) -> Result<(Handle, usize), Thrown> {
    let array = array.require(t)?;
    let length = t.obj(array).len();
    checked_range(index, 1, length).map(|range| (array, range.start)).ok_or_else(|| {
        let message = format_args!("Index {index} out of bounds for length {length}");
        t.throw(Exception::ArrayIndexOutOfBoundsException, message)
    })
}

pub extern "C" fn get_object(env: Env, array: Ref, index: i32) -> Ref {
    env.run_for_value(|t| {
        let (array, index) = element_at(t, array, index)?;
        Ok(t.obj(array).ref_element(index).map(|element| t.root(element)))
    })
}

pub extern "C" fn set_object(env: Env, array: Ref, index: i32, value: Ref) {
    env.run(|t| {
        let (array, index) = element_at(t, array, index)?;
        let types = value.get(t).map(|value| t.class_of(value)).zip(t.class_of(t.obj(array)).component());
        if let Some((class, component)) = types.filter(|&(class, component)| !class.is_subtype_of(component)) {
            let (dimensions, element) = innermost(component);
            let brackets = "[]".repeat(dimensions);
            let message = format_args!("type mismatch: can not store {class} to {element}[{index}]{brackets}");
            return Err(t.throw(Exception::ArrayStoreException, message));
        }
        // SAFETY: the store check has been made.
        unsafe { t.obj(array).set_ref_element(index, value.get(t)) };
        Ok(())
    });
}

pub extern "C" fn elements<T: Primitive>(env: Env, array: Ref, is_copy: Out<u8>) -> Elements<T> {
    env.run(|t| {
        let array = array.require(t)?;
        // SAFETY: the JNI specification makes the C code answer for the array's type, and it is copied at once.
        Elements::lend(Elements::copy_of(unsafe { t.obj(array).elements() }), t, is_copy)
    })
}

pub extern "C" fn release<T: Primitive>(env: Env, array: Ref, copy: Elements<T>, mode: i32) {
    env.enter(|t| {
        if let Some(array) = array.get(t).filter(|_| mode != JNI_ABORT) {
            // SAFETY: the caller gives back the copy that `elements` made of this array.
            array.write_elements(0, unsafe { copy.read(array.len()) });
        }
        if mode != JNI_COMMIT {
            // SAFETY: as above.
            unsafe { copy.free() };
        }
    });
}

#[inline]
fn region(t: &mut Thread, array: Ref, start: i32, count: i32) -> Result<(Handle, Range<usize>), Thrown> {
    let array = array.require(t)?;
    let length = t.obj(array).len();
    checked_range(start, count, length).map(|range| (array, range)).ok_or_else(|| {
        let end = i64::from(start) + i64::from(count);
        let message = match count {
            ..0 => format!("Length {count} is negative"),
            _ => format!("Array region {start}..{end} out of bounds for length {length}"),
        };
        t.throw(Exception::ArrayIndexOutOfBoundsException, message)
    })
}

pub extern "C" fn get_region<T: Primitive>(env: Env, array: Ref, start: i32, count: i32, to: Elements<T>) {
    env.run(|t| {
        let (array, range) = region(t, array, start, count)?;
        // SAFETY: the caller has made room for the region.
        unsafe { to.write(&t.obj(array).elements()[range]) };
        Ok(())
    });
}

pub extern "C" fn set_region<T: Primitive>(env: Env, array: Ref, start: i32, count: i32, from: Elements<T>) {
    env.run(|t| {
        let (array, range) = region(t, array, start, count)?;
        // SAFETY: the C code passes that many elements.
        t.obj(array).write_elements(range.start, unsafe { from.read(range.len()) });
        Ok(())
    });
}
