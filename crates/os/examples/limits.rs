//! Prints what the machine, or the container, gives this process.

use ijen_os::limits;

fn main() {
    println!("processors: {}", limits::processors());
    println!("memory: {} MB", limits::memory() >> 20);
    println!("in a container: {}", limits::is_containerized());
}
