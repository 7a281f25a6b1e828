//! Makes a target's first inputs from the installed JDK: `seeds TARGET FOLDER`.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use ijen_fuzz::library::{Library, java_home};
use ijen_loader::{ClassSource, Image};
// The instrumented crates call into libFuzzer.
use libfuzzer_sys as _;

type Outcome<T> = Result<T, Box<dyn Error>>;

const SMALL_CLASSES: [&str; 3] = ["Cloneable", "Runnable", "Void"];

fn main() -> Outcome<()> {
    let [_, target, folder] = &env::args().collect::<Vec<_>>()[..] else { return Err("seeds TARGET FOLDER".into()) };
    let (jdk, folder) = (Library::open("").jdk, Path::new(folder));
    fs::create_dir_all(folder)?;
    match &**target {
        "parser" | "verifier" => classes(&jdk, folder),
        "jar" => jars(&jdk, folder),
        "image" => Ok(fs::write(folder.join("image"), image(&jdk)?)?),
        other => Err(format!("there is no target {other}").into()),
    }
}

/// Small classes and module descriptors, each also as the versions that bring type inference into play.
fn classes(jdk: &Image, folder: &Path) -> Outcome<()> {
    let classes = jdk.class_names()?.into_iter().step_by(12).map(|name| jdk.find(&name));
    let modules = jdk.modules()?.into_iter().map(|module| jdk.find_in(module, b"module-info"));
    for (number, found) in classes.chain(modules).enumerate() {
        let Some(mut bytes) = found?.map(|it| it.bytes.to_vec()).filter(|it| it.len() < 4096) else { continue };
        for major in [bytes[7], 49, 50] {
            bytes[7] = major;
            fs::write(folder.join(format!("{number}-{major}")), &bytes)?;
        }
    }
    Ok(())
}

fn small_class(jdk: &Image, name: &str) -> Outcome<Vec<u8>> {
    Ok(jdk.find(format!("java/lang/{name}").as_bytes())?.ok_or("the JDK lacks a class")?.bytes.to_vec())
}

/// A stored and a deflated multi-release jar.
fn jars(jdk: &Image, folder: &Path) -> Outcome<()> {
    let content = folder.with_extension("content");
    for (name, place) in SMALL_CLASSES.into_iter().zip(["p", "META-INF/versions/9/p", "META-INF/versions/11/p"]) {
        fs::create_dir_all(content.join(place))?;
        fs::write(content.join(place).join("A.class"), small_class(jdk, name)?)?;
    }
    let manifest = folder.with_extension("manifest");
    fs::write(&manifest, "Multi-Release: true\nMain-Class: p.A\nClass-Path: a.jar\n  b/\n\nName: p/\nSealed: true\n")?;
    for flags in ["cfm", "cfm0"] {
        let mut jar = Command::new(java_home().join("bin/jar"));
        jar.arg(flags).args([&folder.join(flags), &manifest]).arg("-C").arg(&content).arg(".");
        if !jar.status()?.success() {
            return Err("jar failed".into());
        }
    }
    Ok(())
}

/// An image of three classes, compressed never, once and twice. The least that `jlink` makes is too large to fuzz.
fn image(jdk: &Image) -> Outcome<Vec<u8>> {
    let mut strings = vec![0];
    let mut string = |text: &str| {
        strings.extend(text.bytes().chain([0]));
        (strings.len() - text.len() - 1) as u32
    };
    let holders = [0, string("java.base")].map(u32::to_ne_bytes).concat();
    let mut resources = vec![
        ("/modules/java.base".to_owned(), ["modules", "", "java.base", ""], [0, 0], vec![]),
        ("/modules".to_owned(), ["", "", "/modules", ""], [0, 4], vec![0; 4]),
        ("/packages/java.lang".to_owned(), ["packages", "", "java.lang", ""], [0, 8], holders),
    ];
    for (layers, name) in SMALL_CLASSES.into_iter().enumerate() {
        let plain = small_class(jdk, name)?;
        let stored = (0..layers).fold(plain.clone(), |inner, _| compress(&inner, string("zip")));
        let sizes = [if layers == 0 { 0 } else { stored.len() }, plain.len()].map(|size| size as u32);
        resources.push((
            format!("/java.base/java/lang/{name}.class"),
            ["java.base", "java/lang", name, "class"],
            sizes,
            stored,
        ));
    }
    let hash =
        |path: &str| path.bytes().fold(0x0100_0193_u32, |hash, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte));
    let hashes: Vec<_> = resources.iter().map(|(path, ..)| hash(path) & 0x7FFF_FFFF).collect();
    let is_perfect = |slots: &u32| (0..hashes.len()).all(|a| (0..a).all(|b| hashes[a] % slots != hashes[b] % slots));
    let slots = (1..1000).find(is_perfect).ok_or("the names collide")?;
    let (mut redirects, mut offsets) = (vec![0; slots as usize], vec![0; slots as usize]);
    let (mut locations, mut content) = (Vec::new(), Vec::new());
    for (index, (_, parts, sizes, stored)) in resources.into_iter().enumerate() {
        (redirects[(hashes[index] % slots) as usize], offsets[index]) = (!(index as u32), locations.len() as u32);
        let values = parts.map(&mut string).into_iter().chain([content.len() as u32]).chain(sizes);
        locations.extend((1..).zip(values).flat_map(|(kind, value)| [kind << 3 | 1, (value >> 8) as u8, value as u8]));
        locations.push(0);
        content.extend(stored);
    }
    let header = [0xCAFE_DADA, 1 << 16, 0, hashes.len() as u32, slots, locations.len() as u32, strings.len() as u32];
    let words = header.into_iter().chain(redirects).chain(offsets).flat_map(u32::to_ne_bytes).collect();
    Ok([words, locations, strings, content].concat())
}

fn compress(plain: &[u8], compressor: u32) -> Vec<u8> {
    let mut buffer = vec![0; zlib_rs::compress_bound(plain.len())];
    let (data, _) = zlib_rs::compress_slice(&mut buffer, plain, zlib_rs::DeflateConfig::default());
    let sizes = [data.len(), plain.len()].map(|size| (size as u64).to_ne_bytes()).concat();
    [&0xCAFE_FAFA_u32.to_ne_bytes()[..], &sizes, &compressor.to_ne_bytes(), &[0, 0, 0, 0, 1], data].concat()
}
