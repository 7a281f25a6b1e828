//! Building a class.

use super::member::Member;
use super::{BuildError, FieldBuilder, List, MethodBuilder, PoolBuilder, Text, put};
use crate::{ClassFlags, FieldFlags, Kind, MethodFlags, Opcode, Version};

/// Assembles a class file.
///
/// ```
/// use ijen_classfile::{ClassBuilder, Kind, MethodFlags, Opcode};
///
/// let mut class = ClassBuilder::new("demo/Twice");
/// class.default_constructor();
/// class.method(MethodFlags::PUBLIC | MethodFlags::STATIC, "twice", "(I)I").code(|code| {
///     code.load(Kind::Int, 0).int(2).op(Opcode::Imul).op(Opcode::Ireturn);
/// });
/// let bytes: Vec<u8> = class.finish()?;
/// # Ok::<(), ijen_classfile::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ClassBuilder {
    pool: PoolBuilder,
    version: Version,
    flags: ClassFlags,
    this_class: u16,
    super_name: Option<Vec<u8>>,
    interfaces: List,
    fields: Vec<Member>,
    methods: Vec<Member>,
    attributes: List,
    inner_classes: List,
    nest_members: List,
    permitted_subclasses: List,
    record_components: List,
}

impl ClassBuilder {
    /// Starts a public class of version 61 (Java 17) that extends `java/lang/Object`, unless it is that class.
    pub fn new(name: impl Text) -> Self {
        const OBJECT: &[u8] = b"java/lang/Object";
        let mut pool = PoolBuilder::new();
        Self {
            this_class: pool.class(&name),
            pool,
            version: Version { major: 61, minor: 0 },
            flags: ClassFlags::PUBLIC | ClassFlags::SUPER,
            super_name: (name.encoded() != OBJECT).then(|| OBJECT.to_vec()),
            interfaces: List::default(),
            fields: Vec::new(),
            methods: Vec::new(),
            attributes: List::default(),
            inner_classes: List::default(),
            nest_members: List::default(),
            permitted_subclasses: List::default(),
            record_components: List::default(),
        }
    }

    /// Starts a public interface of version 61.
    pub fn interface(name: impl Text) -> Self {
        Self { flags: ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT, ..Self::new(name) }
    }

    /// The constants, for raw attributes and operands.
    pub fn pool(&mut self) -> &mut PoolBuilder {
        &mut self.pool
    }

    /// Sets the version.
    pub fn version(&mut self, major: u16, minor: u16) -> &mut Self {
        self.version = Version { major, minor };
        self
    }

    /// Replaces the flags.
    pub fn flags(&mut self, flags: ClassFlags) -> &mut Self {
        self.flags = flags;
        self
    }

    /// Sets the superclass.
    pub fn extends(&mut self, name: impl Text) -> &mut Self {
        self.super_name = Some(name.encoded().into_owned());
        self
    }

    /// Writes zero for the superclass.
    pub fn no_superclass(&mut self) -> &mut Self {
        self.super_name = None;
        self
    }

    /// Adds a direct superinterface.
    pub fn implements(&mut self, name: impl Text) -> &mut Self {
        self.interfaces.push([self.pool.class(name)]);
        self
    }

    /// Adds a field.
    pub fn field(&mut self, flags: FieldFlags, name: impl Text, descriptor: impl Text) -> FieldBuilder<'_> {
        let member = Member::new(&mut self.pool, flags.bits(), name, descriptor);
        FieldBuilder { pool: &mut self.pool, member: self.fields.push_mut(member) }
    }

    /// Adds a method. It has no body until [`MethodBuilder::code`] is called.
    pub fn method(&mut self, flags: MethodFlags, name: impl Text, descriptor: impl Text) -> MethodBuilder<'_> {
        let member = Member::new(&mut self.pool, flags.bits(), name, &descriptor);
        MethodBuilder::new(&mut self.pool, self.methods.push_mut(member), flags, &descriptor.encoded())
    }

    /// Adds a public constructor without parameters that calls that of the superclass set so far.
    pub fn default_constructor(&mut self) -> &mut Self {
        let super_name = self.super_name.clone();
        self.method(MethodFlags::PUBLIC, "<init>", "()V").code(|code| {
            if let Some(super_name) = super_name {
                code.load(Kind::Reference, 0).invoke_special(super_name, "<init>", "()V");
            }
            code.op(Opcode::Return);
        });
        self
    }

    /// Adds an attribute from its contents.
    pub fn attribute(&mut self, name: impl Text, data: &[u8]) -> &mut Self {
        self.attributes.attribute(&mut self.pool, name, data);
        self
    }

    /// Adds a `SourceFile` attribute.
    pub fn source_file(&mut self, name: impl Text) -> &mut Self {
        let index = self.pool.utf8(name);
        self.attribute("SourceFile", &index.to_be_bytes())
    }

    /// Adds a `NestHost` attribute.
    pub fn nest_host(&mut self, name: impl Text) -> &mut Self {
        let index = self.pool.class(name);
        self.attribute("NestHost", &index.to_be_bytes())
    }

    /// Adds an entry to `NestMembers`.
    pub fn nest_member(&mut self, name: impl Text) -> &mut Self {
        self.nest_members.push([self.pool.class(name)]);
        self
    }

    /// Adds an entry to `PermittedSubclasses`.
    pub fn permits(&mut self, name: impl Text) -> &mut Self {
        self.permitted_subclasses.push([self.pool.class(name)]);
        self
    }

    /// Adds an entry to `InnerClasses`.
    pub fn inner_class(
        &mut self,
        inner: &str,
        outer: Option<&str>,
        name: Option<&str>,
        flags: ClassFlags,
    ) -> &mut Self {
        let inner = self.pool.class(inner);
        let outer = outer.map_or(0, |outer| self.pool.class(outer));
        let name = name.map_or(0, |name| self.pool.utf8(name));
        self.inner_classes.push([inner, outer, name, flags.bits()]);
        self
    }

    /// Adds a component without attributes to `Record`.
    pub fn record_component(&mut self, name: impl Text, descriptor: impl Text) -> &mut Self {
        self.record_components.push([self.pool.utf8(name), self.pool.utf8(descriptor), 0]);
        self
    }

    /// Writes the class file, or gives the first thing that could not be encoded.
    pub fn finish(&mut self) -> Result<Vec<u8>, BuildError> {
        let pool = &mut self.pool;
        let mut body = Vec::with_capacity(256);
        let super_class = self.super_name.as_ref().map_or(0, |name| pool.class(name));
        put(&mut body, [self.flags.bits(), self.this_class, super_class]);
        self.interfaces.write(pool, &mut body);
        for members in [&self.fields, &self.methods] {
            put(&mut body, [pool.fit(members.len(), "the number of members")]);
            for member in members.iter() {
                member.write(pool, &mut body);
            }
        }

        let mut attributes = self.attributes.clone();
        let bootstrap_methods = pool.bootstrap_methods.clone();
        attributes.table_attribute(pool, "BootstrapMethods", &bootstrap_methods);
        attributes.table_attribute(pool, "InnerClasses", &self.inner_classes);
        attributes.table_attribute(pool, "NestMembers", &self.nest_members);
        attributes.table_attribute(pool, "PermittedSubclasses", &self.permitted_subclasses);
        attributes.table_attribute(pool, "Record", &self.record_components);
        attributes.write(pool, &mut body);

        let mut out = Vec::new();
        put(&mut out, [0xcafe, 0xbabe, self.version.minor, self.version.major]);
        pool.write(&mut out);
        out.append(&mut body);
        pool.error.map_or(Ok(out), Err)
    }
}
