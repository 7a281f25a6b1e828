//! What `/proc` says of the process and the machine.

use std::fs;

/// The value in the first line `key: value` of a file.
pub(crate) fn entry(file: &str, key: &str) -> Option<String> {
    let text = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&text);
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(own, _)| own.trim() == key)?;
    Some(value.trim().to_owned())
}

/// An [`entry`] that is a size.
pub(crate) fn bytes(file: &str, key: &str) -> Option<u64> {
    Some(entry(file, key)?.strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

/// The process's user and system time, in hundredths of a second.
pub(crate) fn cpu_time() -> Option<[u64; 2]> {
    let stat = fs::read("/proc/self/stat").ok()?;
    // The fields after the name start at the third; these two are the 14th and 15th.
    let fields = String::from_utf8_lossy(stat.rsplit(|&byte| byte == b')').next()?);
    let mut times = fields.split_whitespace().skip(11).map_while(|field| field.parse().ok());
    Some([times.next()?, times.next()?])
}

/// The busy and the total time of all processors, in hundredths of a second.
pub(crate) fn machine_cpu_time() -> Option<[u64; 2]> {
    let stat = fs::read_to_string("/proc/stat").ok()?;
    // The later columns count the time of guests a second time.
    let times: Vec<u64> = stat.split_whitespace().skip(1).take(8).map_while(|field| field.parse().ok()).collect();
    let total: u64 = times.iter().sum();
    let &[_user, _nice, _system, idle, waiting, ..] = &times[..] else { return None };
    Some([total - idle - waiting, total])
}
