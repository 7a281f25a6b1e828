//! A class's supertypes, and the layout of its vtable and itables, which follows from them.

use hashbrown::HashSet;

use crate::MethodRef;
use crate::entry::{DISPLAY_LENGTH, InterfaceSlot};
use crate::{Class, ClassRef};

/// The most superclasses in [`Supertypes::deep_display`], so that a long chain of classes takes no quadratic space.
const MAX_DEEP_DISPLAY: usize = 32;

pub(crate) struct Supertypes {
    superclass: Option<ClassRef>,
    /// The superclasses that come after those in the display of the class's entry, outermost first.
    deep_display: Box<[ClassRef]>,
    interfaces: Box<[ClassRef]>,
    all_interfaces: Box<[ClassRef]>,
    /// `all_interfaces` as an open-addressed table with at least one empty slot, keyed by the low bits of the id.
    pub interface_slots: Box<[InterfaceSlot]>,
    /// The number of superclasses.
    pub depth: u32,
    /// The length of the longest chain of superclasses and superinterfaces.
    pub height: u32,
    /// The length of a class's vtable, or of an interface's itable.
    pub own_table_length: u32,
    /// The length of the vtable and all itables together.
    pub table_length: u64,
}

impl Supertypes {
    pub(crate) fn new(superclass: Option<ClassRef>, interfaces: Box<[ClassRef]>, own_table_length: u32) -> Self {
        let mut all = superclass.map_or_else(Vec::new, |it| it.all_interfaces().to_vec());
        if !interfaces.is_empty() {
            let mut seen: HashSet<ClassRef> = all.iter().copied().collect();
            for interface in &interfaces {
                let family = [interface].into_iter().chain(interface.all_interfaces());
                all.extend(family.filter(|it| seen.insert(**it)));
            }
        }
        let mut slots = vec![InterfaceSlot::default(); (2 * all.len() + 1).next_power_of_two()];
        let mut table_length = u64::from(own_table_length);
        for interface in &all {
            let mut position = interface.id.0 as usize % slots.len();
            while slots[position].interface != 0 {
                position = (position + 1) % slots.len();
            }
            slots[position] = InterfaceSlot { interface: interface.id.0, itable: table_length as u32 };
            table_length += u64::from(interface.supertypes.own_table_length);
        }
        let depth = superclass.map_or(0, |it| it.supertypes.depth + 1);
        let height = superclass.iter().chain(&interfaces).map(|it| it.supertypes.height + 1).max().unwrap_or(0);
        let deep_display = match superclass {
            Some(parent) if depth as usize > DISPLAY_LENGTH => {
                parent.supertypes.deep_display.iter().copied().chain([parent]).take(MAX_DEEP_DISPLAY).collect()
            }
            _ => Box::default(),
        };
        Self {
            superclass,
            deep_display,
            interfaces,
            all_interfaces: all.into(),
            interface_slots: slots.into(),
            depth,
            height,
            own_table_length,
            table_length,
        }
    }
}

impl Class {
    /// Gives the class an empty table for the present lengths of its vtable and of its superinterfaces' itables.
    ///
    /// # Safety
    /// The world is stopped. The class's entry is filled again, and no compiled code stays valid.
    pub(crate) unsafe fn lay_out_table(&self) {
        let fresh = Supertypes::new(self.superclass(), self.interfaces().into(), self.supertypes.own_table_length);
        // SAFETY: the caller's promise. Tables are only caches, and none is borrowed across a safepoint.
        unsafe {
            (*self.supertypes.raw()).interface_slots = fresh.interface_slots;
            (*self.supertypes.raw()).table_length = fresh.table_length;
            if self.is_concrete() {
                *self.linkage.table.raw() = self.empty_table();
            }
        }
    }

    /// The direct superclass, which is `Object` for an interface or an array class.
    #[inline]
    pub fn superclass(&self) -> Option<ClassRef> {
        self.supertypes.superclass
    }

    /// The class itself, then each of its superclasses.
    pub fn superclasses(&self) -> impl Iterator<Item = ClassRef> + use<> {
        std::iter::successors(Some(self.this()), |class| class.superclass())
    }

    /// The class itself, its superclasses and all its superinterfaces.
    pub fn all_supertypes(&self) -> impl Iterator<Item = ClassRef> {
        self.superclasses().chain(self.all_interfaces().iter().copied())
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> &[ClassRef] {
        &self.supertypes.interfaces
    }

    /// Every superinterface, once.
    pub fn all_interfaces(&self) -> &[ClassRef] {
        &self.supertypes.all_interfaces
    }

    /// Whether a value of this type is also one of `other` (JVMS §6.5 checkcast).
    pub fn is_subtype_of(&self, other: ClassRef) -> bool {
        match (self.component(), other.component()) {
            (Some(own), Some(others)) => own.is_subtype_of(others),
            _ if other.is_interface() => self.id == other.id || self.itable_of(other).is_some(),
            _ => self.superclass_at(other.supertypes.depth) == Some(other),
        }
    }

    /// The superclass, or the class itself, that has `depth` superclasses.
    #[inline]
    fn superclass_at(&self, depth: u32) -> Option<ClassRef> {
        let steps = self.supertypes.depth.checked_sub(depth)?;
        let listed = self.supertypes.deep_display.get((depth as usize).wrapping_sub(DISPLAY_LENGTH));
        listed.copied().or_else(|| self.superclasses().nth(steps as usize))
    }

    /// Whether it is, or extends, the boot loader's class of this name.
    pub fn extends_boot_class(&self, name: &str) -> bool {
        self.superclasses().any(|class| class.name() == name && class.loader.is_boot())
    }

    fn itable_of(&self, interface: ClassRef) -> Option<u32> {
        let slots = &self.supertypes.interface_slots;
        InterfaceSlot::find(|position| slots[position], slots.len() - 1, interface.id)
    }

    /// The index into this class's [`crate::ClassEntry::table`] for a call of `method`; `None` if the method needs no
    /// table, or the class does not implement the method's interface.
    pub fn table_index(&self, method: MethodRef) -> Option<usize> {
        let start = if method.class().is_interface() { self.itable_of(method.class())? } else { 0 };
        Some((start + method.table_slot()?) as usize)
    }
}
