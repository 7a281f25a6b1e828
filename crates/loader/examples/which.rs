//! Says which loader and which file supply each class, as `java -cp CLASS_PATH` would find it.
//!
//! `cargo run -p ijen-loader --example which -- "$JAVA_HOME" 17 'app.jar:lib/*' java.util.List app.Main`

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use ijen_loader::{ClassPath, Delegation, Hierarchy, Image, LoaderId};

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [java_home, release, class_path, names @ ..] = &arguments[..] else {
        return Err("usage: which JAVA_HOME RELEASE CLASS_PATH CLASS...".into());
    };
    let class_path = ClassPath::parse(class_path, release.parse()?);
    for skipped in class_path.skipped() {
        eprintln!("skipped {}", skipped.error);
    }
    let mut loaders = Hierarchy::new(Image::open(Path::new(java_home).join("lib/modules"))?);
    let app = loaders.add("app", LoaderId::BOOT, Delegation::ParentFirst, class_path);
    for name in names {
        let class = loaders.load(app, name.replace('.', "/").as_bytes())?.ok_or(format!("{name} not found"))?;
        println!("{name}: loader '{}', from {}", loaders.name(class.defining_loader), class.file.origin);
    }
    Ok(())
}
