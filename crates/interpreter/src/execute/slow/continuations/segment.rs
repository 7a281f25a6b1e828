//! A segment: the copy of a few adjacent frames, which are thawed together.
//!
//! It has some interpreted frames, or some frames of one [`Activation`], or the former above the latter. Its outermost
//! frame looks as if Rust had called it, so the thawed frames are a whole stack to the collector and to unwinding.
//!
//! Its words are a [`Header`], its part of the Java stack, any compiled frames with 0 for their last return address, and
//! the places of the references in all that, two to a word. So thawing needs no tables. Its references are those, and
//! then the mirrors that keep the frames' methods loaded.

use std::ops::ControlFlow;
use std::ptr;

use ijen_codecache::FrameShapes;
use ijen_regcode::Register;
use ijen_regcode::frame::HEADER_WORDS;
use ijen_runtime::{Anchor, ClassRef, Frame, LockOwner, RawRef, Slot, SlotValue};
use smallvec::SmallVec;

use crate::execute::Ip;
use crate::execute::compiled::Activation;
use crate::frames::{ENTRY_FRAME_SLOTS, Fp, Position};

// Larger segments have more frames copied that did not change, and smaller ones take more steps to thaw.
const MAX_INTERPRETED_FRAMES: usize = 4;
const MAX_COMPILED_FRAMES: usize = 8;

/// Marks a place that is an index of the compiled words. Any other is a height above the origin.
const COMPILED_PLACE: u32 = 1 << 31;

/// Where thawed compiled frames wait until their callee has ended.
pub(super) type Buffer = SmallVec<[u64; 128]>;

/// Words and references on their way to the heap.
#[derive(Default)]
pub(super) struct Frozen {
    pub words: Vec<u64>,
    pub references: Vec<RawRef>,
    /// Of the segment that is being made.
    places: Vec<u32>,
    keepers: Vec<ClassRef>,
    shapes: FrameShapes,
}

/// The first words of a segment.
#[derive(Clone, Copy)]
struct Header {
    /// The innermost frame's position, and the register for the result if it is in a call.
    instruction: usize,
    result: Register,
    /// The heights above the origin of the outermost and the innermost frame, and the number of the latter's registers.
    bottom: u32,
    top: u32,
    registers: u16,
    compiled_words: u32,
    places: u32,
    references: u32,
}

pub(super) fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

pub(super) fn halves(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

impl Header {
    const WORDS: usize = 4;

    fn encode(self) -> [u64; Self::WORDS] {
        [
            self.instruction as u64,
            pair(self.bottom, self.top),
            pair(u32::from(self.result.0) | u32::from(self.registers) << 16, self.compiled_words),
            pair(self.places, self.references),
        ]
    }

    #[inline]
    fn decode(words: [u64; Self::WORDS]) -> Self {
        let (bottom, top) = halves(words[1]);
        let (short, compiled_words) = halves(words[2]);
        let (places, references) = halves(words[3]);
        Self {
            instruction: words[0] as usize,
            result: Register(short as u16),
            bottom,
            top,
            registers: (short >> 16) as u16,
            compiled_words,
            places,
            references,
        }
    }

    #[inline]
    fn java_words(self) -> usize {
        HEADER_WORDS + (self.top - self.bottom) as usize + usize::from(self.registers)
    }
}

/// Where the next segment starts.
#[derive(Clone, Copy)]
struct Cut {
    position: Position,
    /// The register for the result of an interpreted frame's call.
    result: Register,
    /// The next frame's top, if the cut is within an activation.
    compiled_top: Option<*mut u64>,
}

impl Cut {
    /// The cut below a frame; `None` if Rust has called it.
    fn below(fp: Fp) -> Option<Self> {
        Some(Self { position: fp.java_caller()?, result: fp.close().2, compiled_top: None })
    }
}

impl Frozen {
    /// The copy of the word serves for null.
    #[inline(always)]
    fn add_reference(&mut self, place: u32, reference: RawRef) {
        if !reference.is_null() {
            self.places.push(place);
            self.references.push(reference);
        }
    }

    #[inline(always)]
    fn keep_loaded(&mut self, class: ClassRef) {
        // The list is too short for `contains`, which is a call.
        if self.keepers.iter().all(|&keeper| keeper != class) {
            self.keepers.push(class);
        }
    }

    fn add_interpreted(&mut self, Position { ip, fp }: Position, height: u32) {
        for register in fp.code().references_at(ip) {
            self.add_reference(height + u32::from(register.0), fp.get(register).get());
        }
        let class = fp.code().method.version();
        if !class.is_permanent() {
            self.keep_loaded(class);
        }
    }

    /// Takes compiled frames from `top` on. Returns where they end, and whether more follow.
    ///
    /// # Safety
    /// `top` is that of a frame that is in a call of Java code, or the end of an activation.
    unsafe fn add_compiled(&mut self, top: *mut u64) -> (*mut u64, bool) {
        let mut height = 0;
        for index in 0.. {
            // SAFETY: the caller's promise; each frame is followed by the address that it returns to.
            let Some(shape) = (unsafe { self.shapes.pin(top.add(height).read() as usize) }) else { break };
            if index == MAX_COMPILED_FRAMES {
                return (top.wrapping_add(height), true);
            }
            for &slot in shape.references {
                let place = height + 1 + usize::from(slot);
                // SAFETY: it is a slot of the frame. A reference is the low half of its word.
                self.add_reference(COMPILED_PLACE | place as u32, unsafe { top.add(place).cast::<RawRef>().read() });
            }
            for &class in shape.keepers {
                self.keep_loaded(class);
            }
            height += shape.words;
        }
        (top.wrapping_add(height), false)
    }

    /// Appends the frames from `top` down to one that Rust has called, as segments, innermost first.
    pub fn add_frames(&mut self, top: Position, origin: *mut Slot) {
        let mut next = Some(Cut { position: top, result: Register(0), compiled_top: None });
        while let Some(cut) = next {
            next = self.add_segment(cut, origin);
        }
    }

    fn add_segment(&mut self, cut: Cut, origin: *mut Slot) -> Option<Cut> {
        let height = |fp: Fp| ((fp.address().addr() - origin.addr()) / size_of::<Slot>()) as u32;
        let first_reference = self.references.len();
        self.places.clear();
        self.keepers.clear();
        let mut outermost = cut.position;
        let mut compiled = None;
        let mut is_partial = false;
        let mut interpreted_frames = 0;
        let next = loop {
            let below = Cut::below(outermost.fp);
            if let Some(activation) = Activation::at(outermost) {
                let top = cut.compiled_top.unwrap_or(activation.top());
                // SAFETY: its innermost frame has called the frame above, and each other one a compiled frame.
                let (bottom, has_more) = unsafe { self.add_compiled(top) };
                // SAFETY: these are the frames that have just been walked.
                compiled = Some(unsafe { std::slice::from_raw_parts(top, bottom.offset_from_unsigned(top)) });
                activation.set_end(bottom);
                is_partial = has_more || activation.is_partial();
                break if has_more {
                    Some(Cut { position: outermost, compiled_top: Some(bottom), ..cut })
                } else {
                    below
                };
            }
            self.add_interpreted(outermost, height(outermost.fp));
            interpreted_frames += 1;
            match below {
                Some(below) if interpreted_frames < MAX_INTERPRETED_FRAMES => outermost = below.position,
                _ => break below,
            }
        };
        self.references.extend(self.keepers.iter().map(|class| class.mirror_root().raw()));

        let Position { ip, fp } = cut.position;
        let header = Header {
            instruction: ip.address().expose_provenance(),
            result: cut.result,
            bottom: height(outermost.fp),
            top: height(fp),
            registers: if Activation::at(cut.position).is_some() { Activation::SLOTS } else { fp.code().registers },
            compiled_words: compiled.map_or(0, |words| words.len() as u32 + 1),
            places: self.places.len() as u32,
            references: (self.references.len() - first_reference) as u32,
        };
        self.words.extend_from_slice(&header.encode());
        let start = self.words.len();
        // SAFETY: these are the frames that have just been walked, so the copy starts with a frame's header.
        unsafe {
            let first = outermost.fp.address().sub(HEADER_WORDS).cast();
            self.words.extend_from_slice(std::slice::from_raw_parts(first, header.java_words()));
            Fp::new(self.words.as_mut_ptr().add(start + HEADER_WORDS).cast()).link_to_rust(is_partial);
        }
        if let Some(compiled) = compiled {
            self.words.extend_from_slice(compiled);
            self.words.push(0);
        }
        if self.places.len() % 2 == 1 {
            self.places.push(0);
        }
        self.words.extend(self.places.as_chunks().0.iter().map(|&[low, high]| pair(low, high)));
        next
    }
}

/// A segment in the heap.
pub(super) struct Segment<'a> {
    header: Header,
    java: &'a [u64],
    compiled: &'a [u64],
    places: &'a [u64],
    references: &'a [RawRef],
}

/// The frames of a segment that are back on a stack.
#[derive(Clone, Copy)]
pub(super) struct Thawed {
    pub top: Position,
    /// The register for the result, if `top` is an interpreted frame in a call.
    pub result: Register,
    /// The outermost frames, if they are compiled.
    pub activation: Option<Activation>,
}

impl<'a> Segment<'a> {
    /// Takes the first segment off the slices; `None` if they are empty.
    #[inline]
    pub fn take(words: &mut &'a [u64], references: &mut &'a [RawRef]) -> Option<Self> {
        let header = Header::decode(*words.split_off(..Header::WORDS)?.first_chunk()?);
        Some(Self {
            header,
            java: words.split_off(..header.java_words())?,
            compiled: words.split_off(..header.compiled_words as usize)?,
            places: words.split_off(..header.places.div_ceil(2) as usize)?,
            references: references.split_off(..header.references as usize)?,
        })
    }

    /// The distance in slots from the origin to the innermost frame.
    pub fn height(&self) -> usize {
        self.header.top as usize
    }

    /// Writes the frames at the height above `origin` that they had, as a call from Rust at `anchor`.
    ///
    /// # Safety
    /// [`Frozen::add_frames`] made the segment, and the collector has kept its references current. There is room for the
    /// frames and their entry frame. The buffer stays untouched and in place for as long as they are in use.
    #[inline]
    pub unsafe fn thaw(&self, origin: *mut Slot, anchor: Anchor, buffer: &mut Buffer) -> Thawed {
        let Header { instruction, result, bottom, top, places, .. } = self.header;
        let at = |height: u32| origin.wrapping_add(height as usize);
        buffer.clear();
        buffer.extend_from_slice(self.compiled);
        let buffer = &mut buffer[..];
        // SAFETY: the caller has made room, and the copy has whole frames.
        let (outermost, innermost) = unsafe {
            ptr::copy_nonoverlapping(self.java.as_ptr(), at(bottom).sub(HEADER_WORDS).cast(), self.java.len());
            (Fp::new(at(bottom)), Fp::new(at(top)))
        };
        outermost.save_anchor(anchor);
        for (index, reference) in self.references[..places as usize].iter().enumerate() {
            let place = (self.places[index / 2] >> (32 * (index % 2))) as u32;
            if place & COMPILED_PLACE != 0 {
                buffer[(place - COMPILED_PLACE) as usize] = reference.to_slot().0;
            } else {
                // SAFETY: it is a register of one of the frames.
                unsafe { at(place).write(reference.to_slot()) };
            }
        }
        let activation =
            Activation::at(Position { ip: Activation::mark(), fp: outermost }).filter(|_| !buffer.is_empty());
        if let Some(activation) = activation {
            // SAFETY: the words are whole frames, which end at an address that is no code's.
            unsafe { activation.set_top(buffer.as_mut_ptr(), ptr::null_mut()) };
        }
        let ip = Ip::new(ptr::with_exposed_provenance(instruction)).expect("it was a frame's");
        Thawed { top: Position { ip, fp: innermost }, result, activation }
    }

    /// Visits the frames, innermost first, with the lock owners that they would have above `origin`.
    ///
    /// # Safety
    /// [`Frozen::add_frames`] made the segment, and the collector has kept its references current.
    pub unsafe fn walk(&self, origin: usize, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut stack = SmallVec::<[Slot; 128]>::from_elem(Slot(0), ENTRY_FRAME_SLOTS + self.java.len());
        let mut buffer = Buffer::new();
        let outermost = stack.as_mut_ptr().wrapping_add(ENTRY_FRAME_SLOTS + HEADER_WORDS);
        let own_origin = outermost.wrapping_sub(self.header.bottom as usize);
        let no_anchor = Anchor { instruction: ptr::null(), frame: ptr::null_mut() };
        // SAFETY: the frames fit, and the rest is the caller's promise.
        let Thawed { top, .. } = unsafe { self.thaw(own_origin, no_anchor, &mut buffer) };
        let moved = |owner: LockOwner| LockOwner(owner.0.wrapping_sub(own_origin.addr()).wrapping_add(origin));
        top.down_to_rust().try_for_each(|position| {
            position.walk(|frame| {
                // Each part of an activation numbers its frames anew, so the segment's address tells them apart.
                let lock_owner = match Activation::ordinal(frame.lock_owner) {
                    0 => moved(frame.lock_owner),
                    ordinal => Activation::numbered_owner(self.java.as_ptr().addr(), ordinal),
                };
                visit(Frame { lock_owner, shared_locks: (moved(frame.shared_locks.0), frame.shared_locks.1), ..frame })
            })
        })
    }
}
