//! `java.lang.String` objects, and the table of interned ones (JVMS §5.1).

use std::sync::OnceLock;

use hashbrown::HashTable;
use ijen_classfile::BasicType;
use ijen_heap::{Obj, RawRef};
use parking_lot::Mutex;

use super::Text;
use crate::{ClassRef, Context, Exception, Handle, Reader, Thread, Thrown, Writer};

#[derive(Clone, Copy)]
struct Layout {
    class: ClassRef,
    value: usize,
    coder: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Interned {
    hash: u32,
    string: RawRef,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[derive(Default)]
struct Table {
    all: HashTable<Interned>,
    /// The entries that a minor collection must look at.
    young: Vec<Interned>,
}

#[derive(Default)]
pub(crate) struct Strings {
    layout: OnceLock<Layout>,
    table: Mutex<Table>,
}

impl Strings {
    pub(crate) fn save(&self, out: &mut Writer) {
        out.list(&self.table.lock().all, |out, entry| {
            [entry.hash, entry.string.0].into_iter().for_each(|it| out.u32(it))
        });
    }

    pub(crate) fn restore(&self, input: &mut Reader<'_>) {
        let (all, count) = (&mut self.table.lock().all, input.u32());
        all.reserve(count as usize, |entry| spread(entry.hash));
        for _ in 0..count {
            let entry = Interned { hash: input.u32(), string: RawRef(input.u32()) };
            all.insert_unique(spread(entry.hash), entry, |entry| spread(entry.hash));
        }
    }

    /// Follows a collection: the table keeps no string alive.
    pub(crate) fn sweep(&self, full: bool, young_start: u32, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        let Table { all, young } = &mut *self.table.lock();
        if full {
            young.clear();
            all.retain(|entry| forward(entry.string).map(|moved| entry.string = moved).is_some());
            return;
        }
        young.retain_mut(|entry| {
            let Ok(mut found) = all.find_entry(spread(entry.hash), |it| it == entry) else { return false };
            let Some(moved) = forward(entry.string) else {
                found.remove();
                return false;
            };
            (found.get_mut().string, entry.string) = (moved, moved);
            moved.0 >= young_start
        });
    }
}

impl Context {
    /// The characters of a `String`.
    pub fn text<'t>(&self, string: Obj<'t>) -> Text<'t> {
        let layout = *self.runtime().strings.layout.get().expect("no string exists before the VM has made one");
        let bytes = string.get_ref(layout.value).map_or(&[][..], |value| value.elements::<u8>()).into();
        match string.get::<u8>(layout.coder) {
            0 => Text::Latin1(bytes),
            _ if self.runtime().config().compact_strings => Text::Utf16(bytes),
            _ => Text::from_units(Text::Utf16(bytes).units()),
        }
    }

    /// Whether a `String` has its characters. One whose constructor has not run has none, and reads as empty.
    pub fn has_text(&self, string: Obj<'_>) -> bool {
        self.runtime().strings.layout.get().is_some_and(|layout| string.get_ref(layout.value).is_some())
    }

    /// The interned string with the same characters, which is this one if there was none.
    pub fn intern_object<'t>(&'t self, string: Obj<'t>) -> Obj<'t> {
        let (runtime, text) = (self.runtime(), self.text(string));
        let entry = Interned { hash: text.short_hash(), string: string.raw() };
        let mut table = runtime.strings.table.lock();
        self.find_interned(&table, &text, entry.hash).unwrap_or_else(|| {
            table.all.insert_unique(spread(entry.hash), entry, |entry| spread(entry.hash));
            table.young.push(entry);
            string
        })
    }

    fn find_interned(&self, table: &Table, text: &Text<'_>, hash: u32) -> Option<Obj<'_>> {
        let candidates = table.all.iter_hash(spread(hash)).filter(|entry| entry.hash == hash);
        // SAFETY: `sweep` keeps the table current.
        candidates.filter_map(|entry| unsafe { self.obj_at(entry.string) }).find(|&string| self.text(string) == *text)
    }
}

impl Thread {
    /// The class `java.lang.String`.
    pub fn string_class(&mut self) -> Result<ClassRef, Thrown> {
        Ok(self.string_layout()?.class)
    }

    fn string_layout(&mut self) -> Result<Layout, Thrown> {
        let runtime = self.runtime();
        if let Some(layout) = runtime.strings.layout.get() {
            return Ok(*layout);
        }
        let class = self.load_boot_class("java/lang/String")?;
        let (Some(value), Some(coder)) = (class.field_named("value"), class.field_named("coder")) else {
            return Err(self.throw(Exception::NoSuchFieldError, "java.lang.String has no value and coder"));
        };
        Ok(*runtime.strings.layout.get_or_init(|| Layout { class, value: value.offset(), coder: coder.offset() }))
    }

    /// Makes a `String`.
    pub fn new_string<'a>(&mut self, text: impl Into<Text<'a>>) -> Result<Handle, Thrown> {
        let layout = self.string_layout()?;
        let mut text = text.into();
        if !self.runtime().config().compact_strings {
            text = Text::Utf16(text.units().flat_map(u16::to_ne_bytes).collect());
        }
        let value = self.new_primitive_array(BasicType::Byte, text.bytes())?;
        let string = self.allocate_object(layout.class)?;
        self.obj(string).set_ref(layout.value, Some(self.obj(value)));
        self.obj(string).set(layout.coder, text.coder());
        Ok(string)
    }

    /// The interned `String` with these characters.
    pub fn intern<'a>(&mut self, text: impl Into<Text<'a>>) -> Result<Handle, Thrown> {
        let (runtime, text) = (self.runtime(), text.into());
        if let Some(known) = self.find_interned(&runtime.strings.table.lock(), &text, text.short_hash()) {
            return Ok(self.root(known));
        }
        let string = self.new_string(text)?;
        Ok(self.root(self.intern_object(self.obj(string))))
    }
}
