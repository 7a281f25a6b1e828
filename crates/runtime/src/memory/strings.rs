//! `java.lang.String` objects, and interning them (JVMS §5.1).

use ijen_classfile::BasicType;
use ijen_heap::Obj;

use crate::{ClassRef, Context, Exception, Handle, Text, Thread, Thrown};
use ijen_tables::strings::{Interned, Layout, Shard, spread};

impl Context {
    /// A copy of the characters of a `String`.
    pub fn text(&self, string: Obj<'_>) -> Text<'static> {
        // SAFETY: it is copied at once.
        unsafe { self.borrow_text(string) }.into_owned()
    }

    /// The characters of a `String`, in place.
    ///
    /// # Safety
    /// This thread does not write to the string's array while it has the result.
    pub unsafe fn borrow_text<'t>(&self, string: Obj<'t>) -> Text<'t> {
        let layout = *self.runtime().strings.layout.get().expect("no string exists before the VM has made one");
        assert!(string.class_id() == layout.class.id(), "the object is not a String");
        // SAFETY: the field is a `byte[]`, and the rest is the caller's promise.
        let bytes = string.get_ref(layout.value).map_or(&[][..], |value| unsafe { value.elements::<u8>() }).into();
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
        let runtime = self.runtime();
        // SAFETY: nothing here writes to an array.
        let text = unsafe { self.borrow_text(string) };
        let entry = Interned { hash: text.short_hash(), string: string.raw() };
        let mut shard = runtime.strings.shard(entry.hash);
        self.find_interned(&shard, &text, entry.hash).unwrap_or_else(|| {
            shard.insert(entry);
            string
        })
    }

    fn find_interned(&self, shard: &Shard, text: &Text<'_>, hash: u32) -> Option<Obj<'_>> {
        let candidates = shard.all.iter_hash(spread(hash));
        let candidates = candidates.filter(|entry| entry.hash == hash && !self.heap().is_unreachable(entry.string));
        // SAFETY: the collector keeps the table current.
        let mut strings = candidates.filter_map(|entry| unsafe { self.obj_at(entry.string) });
        // SAFETY: it is only compared.
        strings.find(|&string| unsafe { self.borrow_text(string) } == *text)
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
        let string = self.allocate_instance(layout.class)?;
        // SAFETY: these are the fields of `String`, a `byte[]` and a `byte`.
        unsafe {
            self.obj(string).set_ref(layout.value, Some(self.obj(value)));
            self.obj(string).set(layout.coder, text.coder());
        }
        Ok(string)
    }

    /// The interned `String` with these characters.
    pub fn intern<'a>(&mut self, text: impl Into<Text<'a>>) -> Result<Handle, Thrown> {
        let runtime = self.runtime();
        let text = text.into();
        let hash = text.short_hash();
        if let Some(known) = self.find_interned(&runtime.strings.shard(hash), &text, hash) {
            return Ok(self.root(known));
        }
        let string = self.new_string(text)?;
        Ok(self.root(self.intern_object(self.obj(string))))
    }
}
