//! Recording, for each call, where the frame state's values and the live references are.

use ijen_codecache::{Location, ObjectShape, SiteKind};
use ijen_ir::{FrameState, Kind, Op, Shape, Trap, Value};
use smallvec::SmallVec;

use super::Emitter;
use super::assembler::{Label, Mark};
use super::calls::Thunk;
use crate::machine::{Register, VECTOR_SLOTS};
use crate::regalloc::{Assigned, Snapshot};

/// A site whose offsets are not known yet.
pub(super) struct PendingSite {
    mark: Mark,
    pub kind: SiteKind,
    frame: u32,
    detail: Detail,
}

enum Detail {
    Trap(u32),
    References { snapshot: u32, landing_pad: Option<Label> },
}

impl Emitter<'_> {
    fn is_in_slot(&self, snapshot: &Snapshot, register: Register, value: Value) -> bool {
        snapshot.saved.contains(register) || self.allocation.is_spilled_at_definition.contains(value.index())
    }

    /// The register of a value that is not in its slot.
    fn only_register(&self, snapshot: &Snapshot, value: Value) -> Option<Register> {
        let register = Register(snapshot.registers.iter().position(|&it| it == Some(value))? as u8);
        (!self.is_in_slot(snapshot, register, value)).then_some(register)
    }

    /// The 8-byte words of a vector. The code of a site saves those that are in registers.
    fn locate_vector(&self, snapshot: &Snapshot, vector: Value) -> impl Iterator<Item = Location> + use<> {
        let register = self.only_register(snapshot, vector);
        let first = register.map_or_else(|| self.slot_number(vector), |register| self.save_slot(register));
        (first..first + VECTOR_SLOTS).map(|number| Location::Slot { number: number as u16, is_reference: false })
    }

    /// A slot is preferred, since more sites can then share a record.
    fn locate(&mut self, snapshot: &Snapshot, innermost: &FrameState, value: Value) -> Location {
        let is_reference = self.graph.kind(value) == Kind::Reference;
        match self.graph[value].op {
            Op::Constant(bits) => self.tables.constant(bits),
            Op::Object(index) => Location::Object(index),
            Op::Virtual(_) => {
                let index = innermost.objects.iter().position(|object| object.identity == value);
                Location::Virtual(index.expect("a state describes its virtual objects") as u16)
            }
            _ => {
                let register = self.only_register(snapshot, value);
                let number = register.map_or_else(|| self.slot_number(value) as u16, |it| it.0.into());
                match register {
                    _ if self.graph.kind(value) == Kind::Float => {
                        Location::Float { number, is_in_slot: register.is_none() }
                    }
                    Some(_) => Location::Register { number, is_reference },
                    None => Location::Slot { number, is_reference },
                }
            }
        }
    }

    /// Writes the records for a node's frame state, and returns that of the innermost frame.
    pub(super) fn frame_record(&mut self, node: &Assigned) -> u32 {
        let graph = self.graph;
        let snapshot = &self.allocation.snapshots[node.snapshot as usize];
        let frames =
            SmallVec::<[&FrameState; 16]>::from_iter(graph.frames(graph[node.value].state).map(|it| &graph[it]));
        let innermost = frames[0];
        let mut caller = None;
        for frame in frames.into_iter().rev() {
            self.tables.begin_frame(caller, frame.method, frame.position, frame.locks);
            let mut values = frame.values.iter().copied();
            for (&register, value) in frame.registers.iter().zip(&mut values) {
                if graph[value].op != Op::Constant(0) {
                    let location = self.locate(snapshot, innermost, value);
                    self.tables.register(register, location);
                }
            }
            if !frame.objects.is_empty() || !frame.elided_locks.is_empty() {
                self.extras(snapshot, frame, values);
            }
            caller = Some(self.tables.end_record());
        }
        caller.expect("the node has a frame state")
    }

    fn extras(&mut self, snapshot: &Snapshot, frame: &FrameState, mut values: impl Iterator<Item = Value>) {
        self.tables.begin_objects(frame.objects.len());
        for object in &frame.objects {
            let mut fields = Vec::new();
            for (&(offset, kind), value) in object.fields.iter().zip(&mut values) {
                if let Shape::Vector { payload, element, .. } = object.shape {
                    fields.extend(self.locate_vector(snapshot, value).map(|word| (payload, element, word)));
                } else {
                    fields.push((offset, kind, self.locate(snapshot, frame, value)));
                }
            }
            let shape = match object.shape {
                Shape::Instance => ObjectShape::Instance,
                Shape::Array => ObjectShape::Array,
                Shape::Box { cache, least } => ObjectShape::Box { cache, least },
                Shape::Vector { length, stride, .. } => ObjectShape::Vector { length, stride },
            };
            self.tables.object(object.class, shape, &fields);
        }
        let locks = Vec::from_iter(
            frame.elided_locks.iter().zip(values).map(|(&depth, it)| (depth, self.locate(snapshot, frame, it))),
        );
        self.tables.elided_locks(&locks);
    }

    /// Makes the call that has just been emitted a site.
    pub(super) fn add_site(&mut self, node: &Assigned, kind: SiteKind, landing_pad: Option<Label>) {
        let frame = self.frame_record(node);
        let detail = Detail::References { snapshot: node.snapshot, landing_pad };
        self.sites.push(PendingSite { mark: self.asm.mark(), kind, frame, detail });
    }

    pub(super) fn call_runtime(&mut self, node: &Assigned, kind: SiteKind) {
        let runtime = self.thunk(Thunk::Runtime);
        self.save_vectors();
        self.asm.call(runtime);
        self.add_site(node, kind, None);
        self.restore_vectors();
    }

    pub(super) fn deoptimize(&mut self, frame: u32, trap: u32) {
        let runtime = self.thunk(Thunk::Runtime);
        self.save_vectors();
        self.asm.call(runtime);
        self.sites.push(PendingSite {
            mark: self.asm.mark(),
            kind: SiteKind::Deoptimize,
            frame,
            detail: Detail::Trap(trap),
        });
    }

    /// The code that deoptimizes at a guard, which guards with the same record share.
    pub(super) fn exit(&mut self, node: &Assigned, Trap(trap): Trap) -> Label {
        let frame = self.frame_record(node);
        if let Some(&label) = self.exits.get(&(frame, trap)) {
            return label;
        }
        let label = self.asm.label();
        self.exits.insert((frame, trap), label);
        self.defer(label, move |this| this.deoptimize(frame, trap));
        label
    }

    /// Adds the sites to the tables, once the code is complete.
    pub(super) fn write_sites(&mut self) {
        for PendingSite { mark, kind, frame, detail } in std::mem::take(&mut self.sites) {
            let detail = match detail {
                Detail::Trap(trap) => trap,
                // The frame of a throw is read before anything may collect.
                Detail::References { .. } if matches!(kind, SiteKind::Throw { .. }) => {
                    self.tables.references(None, 0, &[])
                }
                Detail::References { snapshot, landing_pad } => self.references(snapshot, landing_pad),
            };
            self.tables.site(self.asm.offset(mark), kind, frame, detail);
        }
    }

    fn references(&mut self, snapshot: u32, landing_pad: Option<Label>) -> u32 {
        let snapshot = &self.allocation.snapshots[snapshot as usize];
        let in_slots = &self.allocation.references[snapshot.references.clone()];
        let mut slots = SmallVec::<[u16; 32]>::from_iter(in_slots.iter().map(|&value| self.slot_number(value) as u16));
        let mut registers = 0;
        for (number, value) in (0..).zip(snapshot.registers) {
            if let Some(value) = value.filter(|&value| self.graph.kind(value) == Kind::Reference) {
                registers |= 1 << number;
                if self.is_in_slot(snapshot, Register(number), value) {
                    slots.push(self.slot_number(value) as u16);
                }
            }
        }
        slots.sort_unstable();
        self.tables.references(landing_pad.map(|label| self.asm.offset_of(label)), registers, &slots)
    }
}
