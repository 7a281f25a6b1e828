//! Access control (JVMS §5.4.4).

use ijen_classfile::{ClassFlags, JavaStr, MethodFlags};
use ijen_loader::AccessDenial;

use crate::{ClassRef, Context, Exception, Fault, FieldRef, MethodRef, Thread, Thrown};
use ijen_metadata::Dotted;

enum Denial {
    NotPublic,
    /// The module system's refusal, and its wording.
    Module(AccessDenial, String),
}

impl Context {
    fn class_denial(&self, from: ClassRef, to: ClassRef) -> Option<Denial> {
        if from.shares_package(&to) || from.is_trusted() || from.is_unchecked() {
            return None;
        }
        if !to.flags().contains(ClassFlags::PUBLIC) {
            return Some(Denial::NotPublic);
        }
        let runtime = self.runtime();
        let from_module = runtime.module_of(from);
        let to_module = runtime.module_of(to);
        let denial = runtime.modules.read().check_access(from_module, to_module, to.package()).err()?;
        let describe = |class: ClassRef| match self.module_name(class) {
            Some(name) => format!("module {name}"),
            None => runtime.library.loaders.unnamed_module_name(self, class.loader()),
        };
        let user = describe(from);
        let owner = describe(to);
        let package = Dotted(JavaStr(to.package()));
        let reason = match denial {
            AccessDenial::NotRead => format!("{user} does not read {owner}"),
            AccessDenial::NotExported => format!("{owner} does not export {package} to {user}"),
        };
        let message = format!("class {from} (in {user}) cannot access class {to} (in {owner}) because {reason}");
        Some(Denial::Module(denial, message))
    }
}

impl Thread {
    /// Throws unless `from` may use the class, or the element type of the array class, `to`.
    pub fn check_class_access(&mut self, from: ClassRef, to: ClassRef) -> Result<(), Thrown> {
        let from = from.original();
        let to = std::iter::successors(Some(to), |class| class.component()).last().unwrap_or(to);
        let message = match self.class_denial(from, to).filter(|_| !to.is_primitive()) {
            None => return Ok(()),
            Some(Denial::Module(denial, reason)) => {
                let thrown = self.throw(Exception::IllegalAccessError, reason);
                return Err(self.blame(thrown, Fault::ModuleAccess { from, to, denial }));
            }
            Some(Denial::NotPublic) => {
                format!("failed to access class {to} from class {from} ({})", self.joint_whereabouts(to, from))
            }
        };
        Err(self.throw(Exception::IllegalAccessError, message))
    }

    pub(crate) fn check_supertype_access(&mut self, class: ClassRef, supertype: ClassRef) -> Result<(), Thrown> {
        let role = if supertype.is_interface() { "superinterface" } else { "superclass" };
        let message = match self.class_denial(class, supertype) {
            None => return Ok(()),
            Some(Denial::Module(denial, reason)) => {
                let check = if supertype.is_interface() { "check" } else { "access check" };
                let thrown = self.throw(Exception::IllegalAccessError, format_args!("{role} {check} failed: {reason}"));
                return Err(self.blame(thrown, Fault::ModuleAccess { from: class, to: supertype, denial }));
            }
            Some(Denial::NotPublic) => {
                let modifier = if supertype.is_interface() || supertype.is_concrete() { "" } else { "abstract " };
                format!(
                    "class {class} cannot access its {modifier}{role} {supertype} ({})",
                    self.joint_whereabouts(class, supertype)
                )
            }
        };
        Err(self.throw(Exception::IllegalAccessError, message))
    }

    pub(super) fn check_field_access(
        &mut self,
        from: ClassRef,
        named: ClassRef,
        field: FieldRef,
    ) -> Result<(), Thrown> {
        // The bits for access and `static` are the same in both kinds of flags.
        let flags = MethodFlags::from_bits_retain(field.flags().bits());
        if self.may_access(from, named, field.class(), flags)? {
            return Ok(());
        }
        Err(self.throw_member_denied(from, field.class(), flags, format!("field {field}")))
    }

    pub(super) fn check_method_access(
        &mut self,
        from: ClassRef,
        named: ClassRef,
        method: MethodRef,
    ) -> Result<(), Thrown> {
        // JLS §10.7: an array's `clone` is public.
        if named.is_array() && method.name() == "clone"
            || self.may_access(from, named, method.class(), method.flags())?
        {
            return Ok(());
        }
        Err(self.throw_member_denied(from, method.class(), method.flags(), format!("method '{method}'")))
    }

    fn throw_member_denied(&mut self, from: ClassRef, holder: ClassRef, flags: MethodFlags, member: String) -> Thrown {
        let words = [
            (MethodFlags::ABSTRACT, "abstract "),
            (MethodFlags::PROTECTED, "protected "),
            (MethodFlags::PRIVATE, "private "),
        ];
        let modifiers: String = words.iter().filter(|(flag, _)| flags.contains(*flag)).map(|(_, word)| *word).collect();
        let locations = self.joint_whereabouts(from, holder);
        let faults: Vec<_> = [&from, &holder].iter().filter_map(|class| class.nest_fault()).collect();
        let is_about_nests = flags.contains(MethodFlags::PRIVATE) && !faults.is_empty();
        let nests = if is_about_nests { format!(", ({})", faults.join(", ")) } else { String::new() };
        let thrown = self.throw(
            Exception::IllegalAccessError,
            format_args!("class {from} tried to access {modifiers}{member} ({locations}){nests}"),
        );
        self.blame(thrown, Fault::DeclaringClass(holder))
    }

    fn may_access(
        &mut self,
        from: ClassRef,
        named: ClassRef,
        holder: ClassRef,
        flags: MethodFlags,
    ) -> Result<bool, Thrown> {
        if flags.contains(MethodFlags::PUBLIC) || from == holder || from.is_trusted() || from.is_unchecked() {
            return Ok(true);
        }
        if flags.contains(MethodFlags::PRIVATE) {
            return Ok(self.nest_host(from)? == self.nest_host(holder)?);
        }
        let is_protected_access = flags.contains(MethodFlags::PROTECTED)
            && !from.is_interface()
            && from.is_subtype_of(holder)
            && (flags.contains(MethodFlags::STATIC)
                || named == holder
                || from.is_subtype_of(named)
                || named.is_subtype_of(from));
        Ok(is_protected_access || from.shares_package(&holder))
    }
}
