//! Times class file parsers on a jar, or on `java.base` in a JDK's `lib/modules`.

mod parsers;

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use bytes::Bytes;
use ijen_loader::{Image, Jar};

use parsers::{Job, PARSERS};

const ROUNDS: usize = 15;

fn classes(path: &str) -> Result<Vec<Bytes>, Box<dyn Error>> {
    let mut classes = Vec::new();
    if path.ends_with(".jar") {
        let jar = Jar::open(path, 8)?;
        for name in jar.entry_names().filter(|name| name.ends_with(b".class") && !name.ends_with(b"-info.class")) {
            classes.extend(jar.resource(name)?);
        }
    } else {
        let image = Image::open(path)?;
        for name in image.class_names_in("java.base")?.iter().filter(|name| !name.ends_with(b"-info")) {
            classes.extend(image.find_in("java.base", name)?.map(|class| Bytes::copy_from_slice(&class.bytes)));
        }
    }
    Ok(classes)
}

fn main() -> Result<(), Box<dyn Error>> {
    let classes = classes(&std::env::args().nth(1).ok_or("give a jar, or a JDK's lib/modules")?)?;
    let jobs = [Job::Members, Job::Instructions];
    let mut best = [[None::<Duration>; 2]; PARSERS.len()];
    // The parsers take turns, so that a busy machine slows them alike.
    for _ in 0..ROUNDS {
        for (column, job) in jobs.into_iter().enumerate() {
            let mut answer = None;
            for (row, (name, parser)) in PARSERS.iter().enumerate() {
                let started = Instant::now();
                let sum: Option<usize> = classes.iter().map(|class| parser(black_box(class), job)).sum();
                let (time, Some(sum)) = (started.elapsed(), sum) else { continue };
                assert_eq!(sum, *answer.get_or_insert(sum), "{name} disagrees");
                best[row][column] = Some(time.min(best[row][column].unwrap_or(time)));
            }
        }
    }
    let size: usize = classes.iter().map(Bytes::len).sum();
    println!("{} classes, {size} bytes; µs a class, the best of {ROUNDS} rounds\n", classes.len());
    println!("| Parser | Members | Instructions |\n|---|--:|--:|");
    for ((name, _), times) in PARSERS.iter().zip(best) {
        let each = |time: Duration| format!("{:.2}", time.as_secs_f64() * 1e6 / classes.len() as f64);
        println!("| {name} | {} |", times.map(|time| time.map_or("cannot".into(), each)).join(" | "));
    }
    Ok(())
}
