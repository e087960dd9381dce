//! What can be passed to a kernel.

use std::sync::Arc;

use super::local::LocalSize;
use super::objects::Object;
use crate::compiling::{ArgName, Element, Key};
use crate::memory::{Buffer, Region};
use crate::{ArgKind, Pod};

/// Lists a launch's arguments, by position or by name. Positional ones come first.
///
/// ```
/// # let queue = polykern::Device::best()?.queue();
/// # let (x, y) = (queue.zeros::<f32>(3)?, queue.zeros::<f32>(3)?);
/// use polykern::args;
///
/// let by_position = args![&y, &x, 2.0f32, 3u32];
/// let by_name = args![&y, &x, n = 3u32, a = 2.0f32];
/// # assert_eq!(by_position.len(), by_name.len());
/// # Ok::<(), polykern::Error>(())
/// ```
#[macro_export]
macro_rules! args {
    (@[$($done:expr,)*]) => {
        &[$($done as &dyn $crate::Argument),*] as &[&dyn $crate::Argument]
    };
    (@[$($done:expr,)*] $name:ident = $value:expr $(, $($rest:tt)*)?) => {
        $crate::args!(@[
            $($done,)*
            &$crate::Named::hashed(const { $crate::ArgName::new(stringify!($name)) }, $value),
        ] $($($rest)*)?)
    };
    (@[$($done:expr,)*] $value:expr $(, $($rest:tt)*)?) => {
        $crate::args!(@[$($done,)* &$value,] $($($rest)*)?)
    };
    (@ $($unparsed:tt)*) => {
        ::std::compile_error!("expected arguments such as `&x, 2.0f32, n = 3u32`")
    };
    ($($arguments:tt)*) => {
        $crate::args!(@[] $($arguments)*)
    };
}

/// A kernel argument.
///
/// | The parameter | takes |
/// |---|---|
/// | a pointer | a [`Buffer`] of its element type, or [`Null`] |
/// | a number | that number type; `f16` for `half`, `u8` for `bool` |
/// | a vector | an array such as `[f32; 4]`, or any [`Pod`] struct of its size |
/// | a struct | a [`Struct`](trait@crate::Struct) with its fields, or any other [`Pod`] struct or array of its size |
/// | local memory | [`Local`](crate::Local) |
/// | an image, a texture or a surface | an [`Image`](crate::Image) |
/// | a sampler | a [`Sampler`](crate::Sampler) |
/// | a `queue_t` | a [`DeviceQueue`](crate::DeviceQueue) |
///
/// [`Untyped`] and [`Bytes`] pass what the type check would refuse.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "pass a `&Buffer<T>`, a `Pod` value, `Null` or `Local::<T>::new(count)`"
)]
pub trait Argument {
    #[doc(hidden)]
    fn given(&self) -> Given<'_>;

    #[doc(hidden)]
    fn name(&self) -> Option<ArgName<'_>> {
        None
    }
}

/// An argument as the check sees it. No other crate can name this, which seals [`Argument`].
#[expect(missing_debug_implementations, reason = "it is not part of the API")]
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub(crate) payload: Payload<'a>,
    pub(crate) element: Element,
    pub(crate) key: Key,
}

impl<'a> Given<'a> {
    #[inline(always)]
    pub(crate) fn new(payload: Payload<'a>, element: Element) -> Self {
        let key = match payload {
            Payload::Value(_) => element.key(ArgKind::Value),
            Payload::Buffer(_) => element.key(ArgKind::Pointer),
            Payload::Local(_) => element.key(ArgKind::Local),
            _ => Key::NONE,
        };
        Self { payload, element, key }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Payload<'a> {
    Value(&'a [u8]),
    Buffer(&'a Arc<Region>),
    Null,
    Local(LocalSize),
    Object(Object<'a>),
}

impl<T: Pod> Argument for T {
    #[inline]
    fn given(&self) -> Given<'_> {
        Given::new(Payload::Value(bytemuck::bytes_of(self)), Element::of::<T>())
    }
}

macro_rules! buffer_arguments {
    ($($buffer:ty),*) => {$(
        impl<T: Pod> Argument for $buffer {
            #[inline]
            fn given(&self) -> Given<'_> {
                Given::new(Payload::Buffer(self.region()), Element::of::<T>())
            }
        }
    )*};
}

buffer_arguments!(Buffer<T>, &Buffer<T>, &&Buffer<T>, &mut Buffer<T>);

macro_rules! dynamic_arguments {
    ($($pointer:ty),*) => {$(
        impl Argument for $pointer {
            fn given(&self) -> Given<'_> {
                (**self).given()
            }

            fn name(&self) -> Option<ArgName<'_>> {
                (**self).name()
            }
        }
    )*};
}

dynamic_arguments!(&(dyn Argument + '_), Box<dyn Argument + '_>);

/// A null pointer.
#[derive(Clone, Copy, Debug)]
pub struct Null;

impl Argument for Null {
    fn given(&self) -> Given<'_> {
        Given::new(Payload::Null, Element::UNTYPED)
    }
}

/// Passes an argument as whatever type the kernel declares. A value must still have that size, and
/// a pointer still takes a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Untyped<A>(pub A);

impl<A: Argument> Argument for Untyped<A> {
    #[inline]
    fn given(&self) -> Given<'_> {
        Given::new(self.0.given().payload, Element::UNTYPED)
    }

    fn name(&self) -> Option<ArgName<'_>> {
        self.0.name()
    }
}

/// A value as bytes, for a type that is known only at run time. Only its size is checked.
#[derive(Clone, Copy, Debug)]
pub struct Bytes<'a>(pub &'a [u8]);

impl Argument for Bytes<'_> {
    fn given(&self) -> Given<'_> {
        Given::new(Payload::Value(self.0), Element::UNTYPED)
    }
}

/// An argument for the parameter with a given name, which [`args!`] writes as `name = value`.
#[derive(Clone, Copy, Debug)]
pub struct Named<'a, A> {
    name: ArgName<'a>,
    argument: A,
}

impl<'a, A: Argument> Named<'a, A> {
    /// Binds `argument` to the parameter called `name`.
    pub fn new(name: &'a str, argument: A) -> Self {
        Self::hashed(ArgName::new(name), argument)
    }

    #[doc(hidden)]
    #[inline]
    pub fn hashed(name: ArgName<'a>, argument: A) -> Self {
        Self { name, argument }
    }
}

impl<A: Argument> Argument for Named<'_, A> {
    #[inline]
    fn given(&self) -> Given<'_> {
        Given { key: Key::NONE, ..self.argument.given() }
    }

    #[inline]
    fn name(&self) -> Option<ArgName<'_>> {
        Some(self.name)
    }
}
