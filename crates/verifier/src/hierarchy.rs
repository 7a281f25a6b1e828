//! What the verifier needs to know of other classes.

use ijen_classfile::{ClassFile, JavaStr};

/// The classes that the class being verified can see. It supplies facts; the rules stay in the verifier.
pub trait Hierarchy {
    /// A loaded class or interface. Classes of one name from different loaders must be unequal.
    type Class: Clone + PartialEq;

    /// Why a class cannot be loaded. That is no fault of the class being verified.
    type Error;

    /// The class being verified.
    fn current(&self) -> Self::Class;

    /// Loads a class or interface through the defining loader of the class being verified, without linking it.
    ///
    /// It is called only where HotSpot would load the class, never for an array, and not again for a name that
    /// it has answered. The name of the class being verified means that class, unless [`Self::is_hidden`].
    fn load(&mut self, name: JavaStr<'_>) -> Result<Self::Class, Self::Error>;

    /// The direct superclass; `None` for `java/lang/Object`.
    fn superclass(&mut self, class: &Self::Class) -> Result<Option<Self::Class>, Self::Error>;

    /// The direct superinterfaces, as the class's own loader has them.
    fn interfaces(&mut self, class: &Self::Class) -> Result<Vec<Self::Class>, Self::Error>;

    /// The class file of a class, for its name, its flags and the flags of its members.
    fn file<'a>(&'a self, class: &'a Self::Class) -> &'a ClassFile;

    /// Whether `class` is in the run-time package of the class being verified (JVMS §5.3).
    fn shares_package(&self, class: &Self::Class) -> bool;

    /// The Java release, which sets the wording of some faults, and whether linking is left to find them.
    fn release(&self) -> u16 {
        17
    }

    /// Called before the method with this index in the class file is verified.
    fn begin_method(&mut self, _index: usize) {}

    /// Whether the class being verified is hidden. Only its `this_class` constant then means the class itself;
    /// its name in a descriptor or in another constant means what its loader has under that name.
    fn is_hidden(&self) -> bool {
        false
    }
}
