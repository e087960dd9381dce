//! Rust structs that describe their fields.

#[doc(hidden)]
pub mod derived;
mod verdicts;

pub(crate) use self::verdicts::{Accepted, Verdict};

/// A struct whose fields each launch holds against the kernel's, by value or in a buffer. Derive it.
///
/// ```
/// use polykern::{Device, Grid, Source, args};
///
/// #[repr(C)]
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
/// struct Line {
///     count: u32,
///     slope: f32,
/// }
///
/// let text = "typedef struct { float slope; uint count; } Line; KERNEL void draw(Line line) {}";
/// let device = Device::best()?;
/// let draw = device.compile(&Source::portable("draw.pk", text))?.kernel("draw")?;
/// let line = Line { count: 3, slope: 2.0 };
/// let error = device.queue().run(&draw, Grid::exact(1), args![line]).unwrap_err();
/// assert!(error.to_string().contains("`count` is at byte 0, but the kernel has `count` at byte 4"));
/// # Ok::<(), polykern::Error>(())
/// ```
///
/// - Each of the kernel's numbers has the same type and offset in Rust, however arrays, vectors and
///   nested structs group them. A `bool` is a `u8`, an enum an `i32` and a pointer a `u64` or a
///   [`DevicePointer`](crate::DevicePointer).
/// - Names may differ, but none may be one that the kernel has at another place. Case and
///   underscores do not count.
/// - A field in the kernel's padding is called `pad`, `padding`, `reserved` or the like, or starts
///   with `_`. An array may reach into padding, as `[f32; 4]` does for a `float3`.
/// - A field of any other `Pod` type, such as another crate's vector, goes by its place and size. So
///   does the kernel's side of a union, or of a struct with bit-fields.
///
/// A generic struct lists the forms that implement the trait. Any other is a plain `Pod`.
///
/// ```
/// #[repr(C, packed)]
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
/// #[polykern(instances(Range<f32>, Range<u32>))]
/// struct Range<T> {
///     low: T,
///     high: T,
/// }
/// ```
#[diagnostic::on_unimplemented(note = "add `#[derive(polykern::Struct)]` to `{Self}`")]
pub trait Struct: derived::Describe {}

/// The fields of `T`, if it derives [`Struct`](trait@Struct): for a library that declares it in a kernel.
pub fn fields_of<T: crate::Pod>() -> Option<Vec<crate::FieldInfo>> {
    derived::layout_of(std::any::TypeId::of::<T>()).map(|it| it.fields)
}
