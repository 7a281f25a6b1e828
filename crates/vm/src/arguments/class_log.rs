//! `-verbose:class`, in HotSpot's format.

use std::io::{self, Write};
use std::time::Instant;

use crate::{Event, Observer};

/// An observer that prints each class as it is loaded and unloaded.
pub(super) fn observer() -> Observer {
    let start = Instant::now();
    Box::new(move |event| {
        let line = match event {
            Event::Loaded(class) if class.bytes().is_some() => {
                format!("[class,load] {class} source: {}", class.source().unwrap_or("__JVM_DefineClass__"))
            }
            Event::Unloaded(class) if class.bytes().is_some() => {
                format!("[class,unload] unloading class {class} {:#018x}", class.id())
            }
            _ => return,
        };
        _ = writeln!(io::stdout(), "[{:.3}s][info]{line}", start.elapsed().as_secs_f64());
    })
}
