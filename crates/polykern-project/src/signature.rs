//! Declared signatures, and holding them against what a compiler reports.

use std::fmt;

use polykern_core::{Access, ArgInfo, ArgKind, KernelInfo, Result, Type, error};
use serde::{Deserialize, Serialize};

use crate::KernelSpec;

/// A declared parameter. It displays as a manifest spells it: `x: *const f32`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Arg {
    /// Its name, which is the one in the source.
    pub name: String,
    /// What it takes.
    pub ty: ArgType,
}

/// The type of a declared parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ArgType {
    /// `T`
    Value(Type),
    /// `*mut T` or `*const T`, within `Option<…>` if it may be null.
    #[non_exhaustive]
    Pointer {
        /// The type of the buffer's elements.
        element: Type,
        /// Whether the kernel may write through it.
        mutable: bool,
        /// Whether it may be null.
        optional: bool,
    },
    /// `local T`: local memory, sized at launch.
    Local(Type),
    /// `read_only image2d` and the like, perhaps with its pixels: `write_only image3d<f32x4>`.
    #[non_exhaustive]
    Image {
        /// 2 or 3.
        dimensions: usize,
        /// What the kernel may do with it.
        access: Access,
        /// The only type of pixel that the launcher takes.
        pixel: Option<Type>,
    },
    /// `sampler`
    Sampler,
    /// `queue`: the queue that the kernel enqueues on.
    DeviceQueue,
    /// `any`: whatever the launch accepts.
    Any,
}

impl Arg {
    /// The declaration that fits the reflected parameter at `index`.
    #[cfg(feature = "manifest")]
    pub(crate) fn from_reflection(index: usize, info: &ArgInfo) -> Self {
        let element = info.element.clone();
        let access = info.access.unwrap_or(Access::ReadWrite);
        let ty = match info.kind {
            ArgKind::Image2d => ArgType::Image { dimensions: 2, access, pixel: None },
            ArgKind::Image3d => ArgType::Image { dimensions: 3, access, pixel: None },
            ArgKind::Sampler => ArgType::Sampler,
            ArgKind::DeviceQueue => ArgType::DeviceQueue,
            _ if element == Type::Unknown => ArgType::Any,
            ArgKind::Value => ArgType::Value(element),
            ArgKind::Pointer => {
                ArgType::Pointer { element, mutable: info.may_write(), optional: false }
            }
            ArgKind::Local => ArgType::Local(element),
            _ => ArgType::Any,
        };
        Self { name: info.name.clone().unwrap_or_else(|| format!("arg{index}")), ty }
    }
}

impl ArgType {
    /// The type of the value, the elements or the pixels.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::Value(element) | Self::Pointer { element, .. } | Self::Local(element) => {
                Some(element)
            }
            Self::Image { pixel, .. } => pixel.as_ref(),
            Self::Sampler | Self::DeviceQueue | Self::Any => None,
        }
    }

    /// Whether nothing that is known about a parameter contradicts this type.
    fn fits(&self, info: &ArgInfo) -> bool {
        let kind_fits = match (self, info.kind) {
            (Self::Any, _) | (_, ArgKind::Unknown) => true,
            (Self::Value(_), ArgKind::Value)
            | (Self::Local(_), ArgKind::Local)
            | (Self::Sampler, ArgKind::Sampler)
            | (Self::DeviceQueue, ArgKind::DeviceQueue) => true,
            (Self::Image { access, .. }, ArgKind::Surface) => access.allows(Access::WriteOnly),
            (Self::Image { dimensions: 2, access, .. }, ArgKind::Image2d)
            | (Self::Image { dimensions: 3, access, .. }, ArgKind::Image3d)
            | (Self::Image { access, .. }, ArgKind::Texture) => {
                info.access.is_none_or(|found| access.allows(found))
            }
            // Declaring more than the kernel does is safe, and lets backends differ in `const`.
            (Self::Pointer { mutable, .. }, ArgKind::Pointer) => {
                *mutable || !info.may_write() || info.element == Type::Unknown
            }
            _ => false,
        };
        let element_fits = match (self.element(), &info.element) {
            (None, _) => true,
            (Some(Type::Scalar(scalar)), Type::Unknown) if matches!(self, Self::Value(_)) => {
                info.size.is_none_or(|size| size == scalar.size())
            }
            (_, Type::Unknown) => true,
            // Compilers differ on whether a struct goes by its tag or by its typedef.
            (Some(Type::Struct(declared)), Type::Struct(found)) => {
                let spelled = info.declared_type.as_deref().unwrap_or_default();
                let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
                let mut words =
                    [found, spelled].into_iter().flat_map(|name| name.split(is_separator));
                declared == found || words.any(|word| word == declared)
            }
            (Some(declared), found) => declared == found,
        };
        kind_fits && element_fits
    }
}

impl KernelSpec {
    /// Holds the declared arguments against a compiled kernel, as far as that one's are known.
    ///
    /// # Errors
    ///
    /// `Argument`, with both signatures, if they differ.
    pub fn check(&self, found: &KernelInfo) -> Result<()> {
        // The members of a C++ parameter pack share a name, which a manifest cannot repeat.
        let is_unique = |name: &&String| {
            found.args.iter().filter(|other| other.name.as_ref() == Some(*name)).count() == 1
        };
        let differs = |(arg, info): (&Arg, &ArgInfo)| {
            !arg.ty.fits(info)
                || info.name.as_ref().filter(is_unique).is_some_and(|name| *name != arg.name)
        };
        let refusal = |cause: String| {
            let Self { place, name, .. } = self;
            let both = format!("\n  manifest: {self}\n  source:   {found}");
            error!(Argument, "{place}: kernel `{name}` is declared with {cause}{both}")
                .with_kernel(name)
        };
        let (declared, count) = (self.args.len(), found.args.len());
        if declared != count {
            return Err(refusal(format!("{declared} arguments, but it has {count}")));
        }
        let Some(index) = self.args.iter().zip(&found.args).position(differs) else {
            return Ok(());
        };
        let (arg, info) = (&self.args[index], &found.args[index]);
        Err(refusal(format!("`{arg}`, but it has `{info}`")).with_argument(index, Some(&arg.name)))
    }
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.name)?;
        match &self.ty {
            ArgType::Value(element) => write!(f, "{element}"),
            ArgType::Pointer { element, mutable, optional } => {
                let pointer = format!("*{} {element}", if *mutable { "mut" } else { "const" });
                if *optional { write!(f, "Option<{pointer}>") } else { f.write_str(&pointer) }
            }
            ArgType::Local(element) => write!(f, "local {element}"),
            ArgType::Image { dimensions, access, pixel } => {
                write!(f, "{access} image{dimensions}d")?;
                pixel.iter().try_for_each(|pixel| write!(f, "<{pixel}>"))
            }
            ArgType::Sampler => f.write_str("sampler"),
            ArgType::DeviceQueue => f.write_str("queue"),
            ArgType::Any => f.write_str("any"),
        }
    }
}

impl fmt::Display for KernelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let args: Vec<_> = self.args.iter().map(Arg::to_string).collect();
        write!(f, "{}({})", self.name, args.join(", "))
    }
}
