//! Overriding and method selection (JVMS §5.4.5, §5.4.6).

use ijen_classfile::MethodFlags;
use smallvec::SmallVec;

use crate::{Class, Method, MethodRef};

fn is_inherited_everywhere(method: MethodRef) -> bool {
    method.flags().intersects(MethodFlags::PUBLIC | MethodFlags::PROTECTED)
}

/// As on HotSpot, a method of a class file before version 51 overrides only if it can access the latest overrider.
fn overrides_transitively(method: MethodRef) -> bool {
    method.class().own_file().version.major >= 51
}

/// Keeps the interface methods that have a body.
pub fn defaults_among(mut methods: SmallVec<[MethodRef; 4]>) -> SmallVec<[MethodRef; 4]> {
    methods.retain(|method| !method.is_abstract());
    methods
}

impl Method {
    /// Whether `invokeinterface` may run it as the method selected for `resolved` (JVMS §6.5).
    pub fn can_answer_interface_call(&self, resolved: MethodRef) -> bool {
        self.flags().contains(MethodFlags::PUBLIC) || self.is_private() || !resolved.class().is_interface()
    }
}

impl Class {
    /// The method of this class or a superclass that overrides `resolved` last, which may be `resolved` itself.
    pub fn overrider(&self, resolved: MethodRef) -> Option<MethodRef> {
        let below = self.superclasses().take_while(|&class| class != resolved.class());
        let declared = below.filter_map(|class| class.declared_method(resolved.name(), resolved.descriptor()));
        let mut candidates = declared.filter(|method| !method.is_private() && !method.is_static());
        if resolved.class().is_interface() {
            return candidates.next();
        }
        let Some(nearest) = candidates.next() else { return Some(resolved) };
        let mut is_widened = is_inherited_everywhere(resolved);
        if is_widened && overrides_transitively(nearest) {
            return Some(nearest);
        }
        // JVMS §5.4.5: a package-private method is overridden only in its package, until an overrider widens it.
        let mut selected = resolved;
        let candidates: SmallVec<[_; 4]> = [nearest].into_iter().chain(candidates).collect();
        for candidate in candidates.into_iter().rev() {
            let overrides = if overrides_transitively(candidate) {
                is_widened || candidate.class().shares_package(&resolved.class())
            } else {
                is_inherited_everywhere(selected) || candidate.class().shares_package(&selected.class())
            };
            if overrides {
                selected = candidate;
                is_widened |= is_inherited_everywhere(candidate);
            }
        }
        Some(selected)
    }

    /// The methods that selection finds for `resolved` in an instance of this class: one, or none, or several default
    /// methods in conflict. One that is abstract counts only if a class declares it.
    pub fn selection(&self, resolved: MethodRef) -> SmallVec<[MethodRef; 4]> {
        let overrider =
            if resolved.is_private() || resolved.is_constructor() { Some(resolved) } else { self.overrider(resolved) };
        overrider.map_or_else(|| self.default_methods(resolved), |method| [method].into_iter().collect())
    }

    /// The maximally-specific superinterface methods like `resolved` that have a body.
    pub fn default_methods(&self, resolved: MethodRef) -> SmallVec<[MethodRef; 4]> {
        defaults_among(self.maximally_specific(resolved.name(), resolved.descriptor()))
    }
}
