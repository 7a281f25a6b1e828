//! Both verification algorithms and their messages, with the installed JDK as the other classes.
#![no_main]

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

use ijen_classfile::{ClassFile, ParseOptions};
use ijen_fuzz::library::{Class, Library};
use ijen_verifier::{Failure, failures};

thread_local!(static LIBRARY: RefCell<Library> = RefCell::new(Library::open("")));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = ClassFile::parse(bytes.to_vec().into(), &ParseOptions::default()) else { return };
    let class = Class(Rc::new(file));
    let failures = LIBRARY.with_borrow_mut(|library| failures(&class.0, &mut library.view(&class)));
    failures.iter().filter_map(Failure::fault).for_each(|fault| drop(black_box(fault.to_string())));
});
