//! The commands about the process's memory outside the heap.

use std::fmt::Write;
use std::fs;
use std::ops::Range;

use ijen_codecache::{CodeSpace, Compilations};
use ijen_runtime::{Thread, Thrown};

use super::syntax::Kind::Text;
use super::syntax::{Access, Arguments, Command, SCALE, Scale, option, switch};
use crate::java::throw_io;

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "VM.dynlibs",
        description: "Prints what is mapped into the process.",
        run: |t, _| read_proc(t, "/proc/self/maps"),
        ..Command::PLAIN
    },
    Command {
        name: "VM.native_memory",
        description: "Prints the memory of the heap, of compiled code and of the C library's allocator.",
        parameters: &[switch("summary", "Is the only report"), SCALE],
        run: native_memory,
        ..Command::PLAIN
    },
    Command {
        name: "System.map",
        description: "Prints each mapping of the process, with its resident size and its use.",
        run: |t, _| memory_map(t),
        ..Command::PLAIN
    },
    Command {
        name: "System.dump_map",
        description: "Writes what System.map prints to a file.",
        access: Access::Control,
        parameters: &[option("-F", Text, "The file, by default vm_memory_map_%p.txt. %p stands for the process id")],
        run: dump_memory_map,
        ..Command::PLAIN
    },
    Command {
        name: "System.native_heap_info",
        description: "Prints the state of the C library's allocator, as XML.",
        run: |t, _| t.blocking(ijen_os::memory::describe_allocator).map_err(|error| throw_io(t, error)),
        ..Command::PLAIN
    },
    Command {
        name: "System.trim_native_heap",
        description: "Gives the free memory of the C library's allocator back to the system.",
        access: Access::Control,
        run: |t, _| {
            let size = || (status_kilobytes("VmRSS") + status_kilobytes("VmSwap")).cast_signed();
            let before = size();
            t.blocking(ijen_os::memory::trim_allocator);
            let after = size();
            Ok(format!("Trim native heap: RSS+Swap: {before}K->{after}K ({:+}K)\n", after - before))
        },
        ..Command::PLAIN
    },
];

pub(super) fn read_proc(t: &mut Thread, path: &str) -> Result<String, Thrown> {
    let bytes = t.blocking(|| fs::read(path)).map_err(|error| throw_io(t, format_args!("{path}: {error}")))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn status_kilobytes(key: &str) -> usize {
    (crate::process::bytes("/proc/self/status", key).unwrap_or(0) >> 10) as usize
}

fn native_memory(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    let scale = Scale::of(t, arguments)?;
    let sizes = |reserved, committed| format!("reserved={}, committed={}", scale.show(reserved), scale.show(committed));
    let (used, free) = ijen_os::memory::allocator_usage();
    let classes = crate::figures::classes();
    let parts = [
        ("Java Heap", t.heap().limit(), t.heap().committed(), format!("used={}", scale.show(t.heap().used()))),
        ("Code", CodeSpace::capacity(), CodeSpace::used(), format!("compilations #{}", Compilations::get().finished)),
        (
            "Malloc",
            used + free,
            used + free,
            format!("used={}, by the VM, direct buffers and native code", scale.show(used)),
        ),
    ];
    let total = sizes(parts.iter().map(|part| part.1).sum(), parts.iter().map(|part| part.2).sum());
    let mut text = format!("\nNative Memory Tracking:\n\nTotal: {total}\n");
    text += &format!("       resident: {}\n", scale.show(status_kilobytes("VmRSS") << 10));
    let threads = t.runtime().all_threads().len();
    text += &format!("       classes #{}, threads #{threads}\n", classes.loaded - classes.unloaded);
    for (name, reserved, committed, detail) in parts {
        text += &format!("\n-{name:>26} ({})\n{:28}({detail})\n", sizes(reserved, committed), "");
    }
    Ok(text)
}

/// An entry of `/proc/self/smaps`.
#[derive(Debug, PartialEq)]
struct Mapping<'a> {
    range: Range<usize>,
    permissions: &'a str,
    name: &'a str,
    resident: usize,
    swapped: usize,
}

impl<'a> Mapping<'a> {
    fn from_heading(line: &'a str) -> Option<Self> {
        let mut columns = line.splitn(6, ' ');
        let (start, end) = columns.next()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        let permissions = columns.next()?;
        Some(Self { range, permissions, name: columns.nth(3).unwrap_or_default().trim(), resident: 0, swapped: 0 })
    }

    fn parse_all(smaps: &'a str) -> Vec<Self> {
        let mut mappings = Vec::new();
        for line in smaps.lines() {
            let size = |key| Some(line.strip_prefix(key)?.strip_suffix("kB")?.trim().parse::<usize>().ok()? << 10);
            if let Some(mapping) = Self::from_heading(line) {
                mappings.push(mapping);
            } else if let Some(mapping) = mappings.last_mut() {
                mapping.resident = size("Rss:").unwrap_or(mapping.resident);
                mapping.swapped = size("Swap:").unwrap_or(mapping.swapped);
            }
        }
        mappings
    }
}

fn memory_map(t: &mut Thread) -> Result<String, Thrown> {
    let smaps = read_proc(t, "/proc/self/smaps")?;
    let mappings = Mapping::parse_all(&smaps);
    let heap = t.heap().base().addr();
    let uses = [("JAVAHEAP", heap..heap + t.heap().limit()), ("CODE", CodeSpace::addresses())];
    let mut text = format!("{:37} {:>12} prot {:>12} {:>12} {:8} file\n", "addresses", "size", "rss", "swap", "use");
    for Mapping { range, permissions, name, resident, swapped } in &mappings {
        let own = uses.iter().find(|(_, own)| own.start < range.end && range.start < own.end);
        let own = own.map_or("-", |(name, _)| name);
        _ = write!(text, "{:#018x}-{:#018x} {:>12} {permissions}", range.start, range.end, range.len());
        _ = writeln!(text, " {resident:>12} {swapped:>12} {own:8} {name}");
    }
    let sum = |part: fn(&Mapping<'_>) -> usize| mappings.iter().map(part).sum::<usize>();
    let [size, resident, swapped] = [sum(|it| it.range.len()), sum(|it| it.resident), sum(|it| it.swapped)];
    Ok(text + &format!("Total: {} mappings, size={size}, rss={resident}, swap={swapped}\n", mappings.len()))
}

fn dump_memory_map(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    let default = || format!("vm_memory_map_{}.txt", std::process::id());
    let path = if arguments.text("-F").is_some() { arguments.file("-F") } else { default() };
    let map = memory_map(t)?;
    Ok(match t.blocking(|| fs::write(&path, map).and_then(|()| std::path::absolute(&path))) {
        Ok(absolute) => format!("Memory map dumped to \"{}\".\n", absolute.display()),
        Err(error) => format!("Unable to write {path}: {error}\n"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_has_the_sizes_below_its_heading() {
        let smaps = "1000-3000 r-xp 00000000 fe:00 77     /a b/c.so\nRss:   4 kB\nSwapPss:  1 kB\nSwap:  8 kB\n\
                     VmFlags: rd ex\na000-b000 rw-p 00000000 00:00 0 \nRss:  0 kB\n";
        assert_eq!(
            Mapping::parse_all(smaps),
            [
                Mapping {
                    range: 0x1000..0x3000,
                    permissions: "r-xp",
                    name: "/a b/c.so",
                    resident: 4096,
                    swapped: 8192
                },
                Mapping { range: 0xa000..0xb000, permissions: "rw-p", name: "", resident: 0, swapped: 0 },
            ]
        );
    }
}
