//! Which flags go together (JVMS §4.1, §4.5, §4.6). Old versions get the leniency that HotSpot gives them.

use super::{Parser, Result};
use crate::ErrorKind::*;
use crate::{ClassFlags, FieldFlags, MethodFlags};

/// The flags that only `InnerClasses` assigns.
pub(super) const INNER_ONLY: ClassFlags = ClassFlags::PRIVATE.union(ClassFlags::PROTECTED).union(ClassFlags::STATIC);

/// The flags that count in a class or an `InnerClasses` entry.
pub(super) fn class_flags(bits: u16, major: u16) -> ClassFlags {
    let mut flags = ClassFlags::from_bits_truncate(bits);
    if major < 53 {
        flags -= ClassFlags::MODULE;
    }
    if major < 50 && flags.contains(ClassFlags::INTERFACE) {
        flags |= ClassFlags::ABSTRACT;
    }
    flags
}

/// The flags that count in `<clinit>` (JVMS §2.9.2).
pub(super) fn initializer_flags(flags: MethodFlags, major: u16) -> MethodFlags {
    MethodFlags::STATIC | if (51..=60).contains(&major) { flags & MethodFlags::STRICT } else { MethodFlags::empty() }
}

/// Whether at most one of public, private and protected is set.
fn has_one_access(bits: u16) -> bool {
    (bits & 0b111).count_ones() <= 1
}

impl Parser<'_> {
    /// `flags` in a file of version `first_major` or later; none in an older one.
    fn since<F: Default>(&self, first_major: u16, flags: F) -> F {
        if self.major >= first_major { flags } else { F::default() }
    }

    pub(super) fn check_class_flags(&self, flags: ClassFlags) -> Result {
        use ClassFlags as F;
        ensure!(self, !flags.contains(F::MODULE), IsModule);
        let (required, forbidden) = if flags.contains(F::INTERFACE) {
            (F::ABSTRACT, self.since(49, F::SUPER | F::ENUM))
        } else {
            (F::empty(), self.since(49, F::ANNOTATION))
        };
        let valid = flags.contains(required) && !flags.intersects(forbidden) && !flags.contains(F::ABSTRACT | F::FINAL);
        ensure!(self, valid, BadFlags { what: "class", flags: flags.bits() });
        Ok(())
    }

    pub(super) fn check_field_flags(&self, flags: FieldFlags) -> Result {
        use FieldFlags as F;
        let valid = if self.flags.contains(ClassFlags::INTERFACE) {
            flags.contains(F::PUBLIC | F::STATIC | F::FINAL)
                && !flags.intersects(F::VOLATILE | F::TRANSIENT | self.since(49, F::ENUM))
        } else {
            !flags.contains(F::FINAL | F::VOLATILE)
        };
        ensure!(self, valid && has_one_access(flags.bits()), BadFlags { what: "field", flags: flags.bits() });
        Ok(())
    }

    pub(super) fn check_method_flags(&self, bits: u16, name: u16) -> Result {
        use MethodFlags as F;
        let flags = F::from_bits_truncate(bits);
        let in_interface = self.flags.contains(ClassFlags::INTERFACE);
        let is_abstract = flags.contains(F::ABSTRACT);
        let is_constructor = self.pool.text(name) == "<init>";
        // Version 61 retired the strict flag.
        let strict = if self.major < 61 { F::STRICT } else { F::empty() };
        let needs_body = F::FINAL | F::NATIVE | F::STATIC | self.since(49, F::SYNCHRONIZED | strict);
        let valid = if in_interface && self.major < 52 {
            flags.contains(F::PUBLIC | F::ABSTRACT)
                && !flags.intersects(needs_body | self.since(49, F::PRIVATE | F::PROTECTED))
        } else {
            let forbidden = match (in_interface, is_constructor) {
                (true, _) => F::FINAL | F::NATIVE | F::SYNCHRONIZED,
                (_, true) => {
                    F::STATIC | F::FINAL | F::SYNCHRONIZED | F::NATIVE | F::ABSTRACT | self.since(49, F::BRIDGE)
                }
                _ => F::empty(),
            };
            has_one_access(bits)
                && (!in_interface || flags.intersects(F::PUBLIC | F::PRIVATE))
                && !flags.intersects(forbidden)
                && !(is_abstract && flags.intersects(needs_body | F::PRIVATE))
        };
        ensure!(self, valid, BadMethodFlags { name: self.quote(name), flags: bits });
        ensure!(self, !(in_interface && is_constructor), ConstructorInInterface);
        Ok(())
    }
}
