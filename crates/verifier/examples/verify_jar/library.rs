//! A [`Hierarchy`] over a JDK and a class path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{env, fmt};

use ijen_classfile::{ClassFile, JavaStr, ParseOptions};
use ijen_loader::{ClassPath, ClassSource, Image, package_of};
use ijen_verifier::Hierarchy;

/// `JAVA_HOME`, or else the JDK of the `java` on the `PATH`.
pub fn java_home() -> PathBuf {
    env::var_os("JAVA_HOME").map(PathBuf::from).unwrap_or_else(|| {
        let path = env::var_os("PATH").unwrap_or_default();
        let java = env::split_paths(&path).find_map(|folder| folder.join("java").canonicalize().ok());
        java.as_deref().and_then(Path::parent).and_then(Path::parent).expect("no JDK: set JAVA_HOME").to_owned()
    })
}

/// A parsed class. Two are equal only if they are the same.
#[derive(Clone)]
pub struct Class(pub Rc<ClassFile>);

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// The name of a class that cannot be found or parsed.
#[derive(Debug, PartialEq)]
pub struct Missing(pub String);

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot load {}", self.0)
    }
}

/// The classes of the JDK and of a class path, as if one loader defined them all.
pub struct Library {
    pub jdk: Image,
    pub class_path: ClassPath,
    classes: HashMap<Vec<u8>, Class>,
}

impl Library {
    pub fn open(class_path: &str) -> Self {
        let jdk = Image::open(java_home().join("lib/modules")).expect("the JDK has an image");
        // Release 8 takes the base version of each class in a multi-release jar.
        let class_path = if class_path.is_empty() { ClassPath::new() } else { ClassPath::parse(class_path, 8) };
        Self { jdk, class_path, classes: HashMap::new() }
    }

    pub fn load(&mut self, name: &[u8]) -> Result<Class, Missing> {
        if let Some(class) = self.classes.get(name) {
            return Ok(class.clone());
        }
        let found = self.jdk.find(name).ok().flatten().or_else(|| self.class_path.find(name).ok()?);
        let file = found.and_then(|found| ClassFile::parse(found.bytes, &ParseOptions::default()).ok());
        let class = Class(Rc::new(file.ok_or_else(|| Missing(JavaStr(name).to_string()))?));
        self.classes.insert(name.to_vec(), class.clone());
        Ok(class)
    }

    /// What one of the classes sees.
    pub fn view(&mut self, current: &Class) -> View<'_> {
        View { library: self, current: current.clone() }
    }
}

pub struct View<'a> {
    library: &'a mut Library,
    current: Class,
}

impl Hierarchy for View<'_> {
    type Class = Class;
    type Error = Missing;

    fn current(&self) -> Class {
        self.current.clone()
    }

    fn load(&mut self, name: JavaStr<'_>) -> Result<Class, Missing> {
        self.library.load(&name)
    }

    fn superclass(&mut self, class: &Class) -> Result<Option<Class>, Missing> {
        class.0.super_name().map(|name| self.library.load(&name)).transpose()
    }

    fn interfaces(&mut self, class: &Class) -> Result<Vec<Class>, Missing> {
        class.0.interface_names().map(|name| self.library.load(&name)).collect()
    }

    fn file<'a>(&'a self, class: &'a Class) -> &'a ClassFile {
        &class.0
    }

    fn shares_package(&self, class: &Class) -> bool {
        package_of(&class.0.name()) == package_of(&self.current.0.name())
    }
}
