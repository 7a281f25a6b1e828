//! Adding members to an existing class file.

use super::member::Member;
use super::{BuildError, MethodBuilder, PoolBuilder, Text, put};
use crate::{ClassFile, FieldFlags, HasAttributes, MethodFlags};

/// The bytes of a member's flags, name and descriptor, which come before its attributes.
const MEMBER_HEADER: usize = 6;
/// The bytes of the magic number and the version.
const FILE_HEADER: usize = 8;

/// Makes a copy of a class file with more fields and methods. All that it had keeps its index.
pub struct ClassExtender<'a> {
    file: &'a ClassFile,
    /// The offsets of `access_flags`, `fields_count` and `methods_count`.
    offsets: [usize; 3],
    pool: PoolBuilder,
    fields: Vec<Member>,
    methods: Vec<Member>,
    cleared_flags: MethodFlags,
}

impl<'a> ClassExtender<'a> {
    /// Starts with all of `file`.
    pub fn new(file: &'a ClassFile) -> Self {
        let table_before = |end: usize, first: Option<usize>| first.map_or(end, |it| it - MEMBER_HEADER) - 2;
        let methods =
            table_before(file.attributes_offset(), file.methods.iter().map(|it| it.attributes_offset()).min());
        let fields = table_before(methods, file.fields.first().map(|it| it.attributes_offset()));
        // The flags, the class, its superclass and the number of interfaces come before these.
        let flags = fields - 2 * (4 + file.interfaces.len());
        Self {
            file,
            offsets: [flags, fields, methods],
            pool: PoolBuilder::continuing(&file.bytes()[FILE_HEADER..flags]),
            fields: Vec::new(),
            methods: Vec::new(),
            cleared_flags: MethodFlags::empty(),
        }
    }

    /// Adds a field.
    pub fn field(&mut self, flags: FieldFlags, name: impl Text, descriptor: impl Text) {
        self.fields.push(Member::new(&mut self.pool, flags.bits(), name, descriptor));
    }

    /// Adds a method. Its code may use no `invokedynamic`, and has no body until [`MethodBuilder::code`] is called.
    pub fn method(&mut self, flags: MethodFlags, name: impl Text, descriptor: impl Text) -> MethodBuilder<'_> {
        let member = Member::new(&mut self.pool, flags.bits(), name, &descriptor);
        MethodBuilder::new(&mut self.pool, self.methods.push_mut(member), flags, &descriptor.encoded())
    }

    /// Takes these flags from each method that the file has.
    pub fn clear_method_flags(&mut self, flags: MethodFlags) {
        self.cleared_flags = flags;
    }

    /// Writes the class file.
    pub fn finish(mut self) -> Result<Vec<u8>, BuildError> {
        let file = self.file;
        let mut old = file.bytes().to_vec();
        for method in &file.methods {
            let start = method.attributes_offset() - MEMBER_HEADER;
            old[start..start + 2].copy_from_slice(&(method.flags - self.cleared_flags).bits().to_be_bytes());
        }
        let [flags, fields, methods] = self.offsets;
        let end = file.attributes_offset();
        let mut body = old[flags..fields].to_vec();
        for (table, count, added) in
            [(fields..methods, file.fields.len(), &self.fields), (methods..end, file.methods.len(), &self.methods)]
        {
            put(&mut body, [self.pool.fit(count + added.len(), "the number of members")]);
            body.extend_from_slice(&old[table][2..]);
            for member in added {
                member.write(&mut self.pool, &mut body);
            }
        }
        let mut out = old[..FILE_HEADER].to_vec();
        self.pool.write(&mut out);
        self.pool.error.map_or_else(|| Ok([&out[..], &body, &old[end..]].concat()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ClassBuilder, Opcode, ParseOptions};

    #[test]
    fn old_members_stay_beside_the_new_ones() {
        let parse = |bytes: Vec<u8>| ClassFile::parse(bytes.into(), &ParseOptions::default()).unwrap();
        let mut full = ClassBuilder::new("p/Full");
        full.implements("p/I").source_file("Full.java").field(FieldFlags::STATIC, "old", "J");
        full.method(MethodFlags::FINAL | MethodFlags::NATIVE, "old", "()V");
        for mut class in [ClassBuilder::new("p/Empty"), full] {
            let old = parse(class.finish().unwrap());
            let mut extender = ClassExtender::new(&old);
            extender.field(FieldFlags::PRIVATE, "added", "I");
            extender.method(MethodFlags::FINAL, "added", "()V").code(|code| _ = code.op(Opcode::Return));
            extender.clear_method_flags(MethodFlags::FINAL);
            let new = parse(extender.finish().unwrap());
            assert_eq!((new.fields.len(), new.methods.len()), (old.fields.len() + 1, old.methods.len() + 1));
            assert!(new.find_field("added", "I").is_some() && new.source_file() == old.source_file());
            assert_eq!(new.find_method("added", "()V").unwrap().flags, MethodFlags::FINAL);
            assert!(new.find_method("old", "()V").is_none_or(|it| it.flags == MethodFlags::NATIVE));
        }
    }
}
