//! What a line is about, and how much it matters.

/// How much a line matters. An output that has one level also has those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Off,
}

impl Level {
    /// Every level, in order.
    pub const ALL: [Self; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warning, Self::Error, Self::Off];

    pub(crate) fn name(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "off"][self as usize]
    }
}

pub(crate) const TAG_SETS: [&str; 30] = [
    "gc",
    "gc,init",
    "gc,start",
    "gc,heap",
    "gc,metaspace",
    "gc,cpu",
    "gc,heap,exit",
    "safepoint",
    "class,load",
    "class,unload",
    "class,init",
    "jfr",
    "jfr,dcmd",
    "jfr,event",
    "jfr,metadata",
    "jfr,methodtrace",
    "jfr,periodic",
    "jfr,setting",
    "jfr,startup",
    "jfr,system",
    "jfr,system,bytecode",
    "jfr,system,event",
    "jfr,system,metadata",
    "jfr,system,parser",
    "jfr,system,periodic",
    "jfr,system,sampling",
    "jfr,system,setting",
    "jfr,system,streaming",
    "jfr,system,throttle",
    "gc,marking",
];

/// A set of tags that lines are written under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topic(pub(crate) usize);

#[allow(missing_docs, reason = "each is named after its tags")]
impl Topic {
    pub const GC: Self = Self(0);
    pub const GC_INIT: Self = Self(1);
    pub const GC_START: Self = Self(2);
    pub const GC_HEAP: Self = Self(3);
    pub const GC_METASPACE: Self = Self(4);
    pub const GC_CPU: Self = Self(5);
    pub const GC_HEAP_EXIT: Self = Self(6);
    pub const SAFEPOINT: Self = Self(7);
    pub const CLASS_LOAD: Self = Self(8);
    pub const CLASS_UNLOAD: Self = Self(9);
    pub const CLASS_INIT: Self = Self(10);
    pub const JFR: Self = Self(11);
    pub const JFR_STARTUP: Self = Self(18);
    pub const GC_MARKING: Self = Self(29);
}

impl Topic {
    /// The topic with these tags, which commas separate.
    pub fn named(tags: &str) -> Option<Self> {
        Self::all().find(|topic| topic.tags() == tags)
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..TAG_SETS.len()).map(Self)
    }

    pub(crate) fn tags(self) -> &'static str {
        TAG_SETS[self.0]
    }
}
