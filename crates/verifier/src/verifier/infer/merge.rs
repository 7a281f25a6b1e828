//! Merging types and frames where paths join (JVMS §4.10.2.2).

use std::mem;

use ijen_classfile::Bci;

use super::State;
use crate::fault::{Checked, Expected, FrameSlot};
use crate::types::Type;
use crate::verifier::Verifier;
use crate::{Hierarchy, Problem};

/// Why two types are merged.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Purpose {
    /// To find a type for both.
    Join,
    /// To test whether the first is assignable to the second. Any object is assignable to an interface.
    Assign,
}

impl<H: Hierarchy> Verifier<'_, H> {
    /// Merges the current frame into the state at `target`. An exception that is `caught` takes the stack's place.
    pub(super) fn flow_to(&mut self, target: Bci, caught: Option<Type>) -> Checked {
        let number = self.state_number(target);
        let mut state = mem::take(&mut self.flow.states[number]);
        let size = self.frame.locals.len() + caught.map_or(self.frame.depth(), |_| 1) + self.flow.subroutines.size();
        let has_changed = if state.is_reached {
            self.budget.spend(size + 4)?;
            self.merge_stack(&mut state, caught)? | self.merge_locals(&mut state)?
        } else {
            self.budget.store(size)?;
            state.is_reached = true;
            state.locals.clone_from(&self.frame.locals);
            state.stack.clear();
            state.stack.extend_from_slice(if caught.is_some() { caught.as_slice() } else { self.frame.stack() });
            state.this_uninitialized = self.frame.this_uninitialized;
            state.subroutines.copy_from(&self.flow.subroutines);
            true
        };
        self.flow.states[number] = state;
        if has_changed {
            self.flow.schedule(target);
        }
        Ok(())
    }

    fn merge_stack(&mut self, state: &mut State, caught: Option<Type>) -> Checked<bool> {
        let depth = caught.map_or(self.frame.depth(), |_| 1);
        if depth != state.stack.len() {
            return Err(Problem::StackHeightsDiffer { new: depth, old: state.stack.len() }.into());
        }
        let arriving = |verifier: &Self, index| caught.unwrap_or_else(|| verifier.frame.slot(index));
        let mut fits = true;
        for (index, &old) in state.stack.iter().enumerate().rev() {
            let new = arriving(self, index);
            fits = fits && new.is_high() == old.is_high() && self.is_assignable(new, old)?;
        }
        if fits {
            return Ok(false);
        }
        for (index, old) in state.stack.iter_mut().enumerate().rev() {
            let new = arriving(self, index);
            *old = match self.merge(*old, new, Purpose::Join)? {
                Type::TOP => {
                    return Err(Problem::StackTypesDiffer.mismatch(new, FrameSlot::Stack(index), Expected::Type(*old)));
                }
                merged => merged,
            };
        }
        Ok(true)
    }

    fn merge_locals(&mut self, state: &mut State) -> Checked<bool> {
        let mut has_changed = state.locals.len() > self.frame.locals.len();
        state.locals.truncate(self.frame.locals.len());
        // From the first local that does not fit, HotSpot joins all the rest, which can load more classes.
        let mut fits = true;
        for (index, old) in state.locals.iter_mut().enumerate() {
            let new = self.frame.locals[index];
            fits = fits && self.is_assignable(new, *old)?;
            if !fits {
                let merged = self.merge(new, *old, Purpose::Join)?;
                has_changed |= mem::replace(old, merged) != merged;
            }
        }
        while !fits && state.locals.pop_if(|last| *last == Type::TOP).is_some() {}
        has_changed |= self.frame.this_uninitialized && !state.this_uninitialized;
        state.this_uninitialized |= self.frame.this_uninitialized;
        Ok(state.subroutines.merge(&self.flow.subroutines, &mut self.budget)? || has_changed)
    }

    /// Whether `from` is assignable to another type.
    pub fn is_assignable_by_inference(&mut self, from: Type, to: Type) -> Checked<bool> {
        Ok(self.merge(from, to, Purpose::Assign)? == to)
    }

    /// A type for the values of both types; top if there is none. `second` is loaded before `first`.
    fn merge(&mut self, first: Type, second: Type, purpose: Purpose) -> Checked<Type> {
        Ok(match (first, second) {
            _ if first == second => first,
            _ if !first.is_object() || !second.is_object() => Type::TOP,
            (Type::NULL, other) | (other, Type::NULL) => other,
            (_, Type::OBJECT) => Type::OBJECT,
            (Type::OBJECT, _) if purpose == Purpose::Join || second.is_array() => Type::OBJECT,
            _ if first.is_array() || second.is_array() => self.merge_arrays(first, second, purpose)?,
            _ if self.is_interface(second)? => match purpose {
                Purpose::Assign => second,
                Purpose::Join => Type::OBJECT,
            },
            _ if first == Type::OBJECT || self.is_interface(first)? => Type::OBJECT,
            _ if self.extends(first, second)? => second,
            _ if purpose == Purpose::Assign => Type::OBJECT,
            _ => self.common_superclass(first, second)?,
        })
    }

    fn merge_arrays(&mut self, first: Type, second: Type, purpose: Purpose) -> Checked<Type> {
        if let Some(interface) = [second, first].into_iter().find(|it| it.is_array_interface()) {
            return Ok(interface);
        }
        // All that an array of primitives shares with another type is that it is an object.
        let [first, second] = [first, second]
            .map(|it| if it.element().is_class() { it } else { Type::OBJECT.with_dimensions(it.dimensions() - 1) });
        let shallower = if first.dimensions() < second.dimensions() { first } else { second };
        let element = if first.dimensions() == second.dimensions() {
            self.merge(first.element(), second.element(), purpose)?
        } else if shallower.element().is_array_interface() {
            shallower
        } else {
            Type::OBJECT
        };
        Ok(element.with_dimensions(shallower.dimensions()))
    }
}
