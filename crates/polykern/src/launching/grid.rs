//! How many work items a launch runs, and how they are grouped.

use polykern_core::{ArgValue, GridOrigin, error};

use crate::compiling::{Kernel, show_sides};
use crate::{Capability, DeviceInfo, Error, KernelLimits, Result};

type Sides = [usize; 3];

/// A size in one to three dimensions: a `usize`, or an array or tuple of them.
pub trait Extent: sealed::Sides {}

mod sealed {
    pub trait Sides {
        fn dimensions() -> u32
        where
            Self: Sized;

        fn sides(self) -> super::Sides;
    }
}

macro_rules! extents {
    ($($extent:ty, $dimensions:literal: $pattern:pat => $sides:expr),* $(,)?) => {$(
        impl Extent for $extent {}

        impl sealed::Sides for $extent {
            #[inline]
            fn dimensions() -> u32 {
                $dimensions
            }

            #[inline]
            fn sides(self) -> Sides {
                let $pattern = self;
                $sides
            }
        }
    )*};
}

extents! {
    usize, 1: x => [x, 1, 1],
    [usize; 1], 1: [x] => [x, 1, 1],
    [usize; 2], 2: [x, y] => [x, y, 1],
    [usize; 3], 3: sides => sides,
    (usize, usize), 2: (x, y) => [x, y, 1],
    (usize, usize, usize), 3: (x, y, z) => [x, y, z],
}

/// The work items of a launch.
///
/// ```
/// use polykern::Grid;
///
/// let pixels = Grid::cover([1920, 1080]);
/// let tiles = Grid::cover([1920, 1080]).group_size([16, 16]);
/// let reduction = Grid::groups(64, 256);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Grid {
    count: Count,
    extent: Sides,
    group_size: Option<Sides>,
    unnamed_local_memory: usize,
    origin: GridOrigin,
}

/// What a grid's extent counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Count {
    AtLeast,
    Exactly,
    Groups,
}

/// A grid that fits its kernel and device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    pub(crate) groups: Sides,
    pub(crate) group_size: Sides,
    pub(crate) unnamed_local_memory: usize,
    pub(crate) origin: GridOrigin,
}

impl Grid {
    /// At least `items` work items, rounded up to whole groups. The kernel skips the surplus.
    #[inline]
    pub fn cover(items: impl Extent) -> Self {
        Self::new(Count::AtLeast, items)
    }

    /// Exactly `items` work items, in groups whose size divides that. A count with no good divisor
    /// runs slowly, so prefer [`cover`](Self::cover).
    #[inline]
    pub fn exact(items: impl Extent) -> Self {
        Self::new(Count::Exactly, items)
    }

    /// `count` groups of `size` work items each.
    #[inline]
    pub fn groups(count: impl Extent, size: impl Extent) -> Self {
        Self::new(Count::Groups, count).group_size(size)
    }

    /// Sets the group size. Without it, a launch takes the kernel's required one, or a good one.
    #[inline]
    pub fn group_size(self, size: impl Extent) -> Self {
        Self { group_size: Some(size.sides()), ..self }
    }

    /// Gives each group `bytes` of local memory for a CUDA kernel's `extern __shared__` array.
    /// Portable kernels take a [`Local`](crate::Local) argument instead.
    #[inline]
    pub fn local_memory(self, bytes: usize) -> Self {
        Self { unnamed_local_memory: bytes, ..self }
    }

    /// Starts the global ids at `offset`, for a kernel in OpenCL C or the dialect.
    #[inline]
    pub fn offset<E: Extent>(self, offset: E) -> Self {
        let given = offset.sides();
        let offset =
            std::array::from_fn(
                |axis| if (axis as u32) < E::dimensions() { given[axis] } else { 0 },
            );
        Self {
            origin: GridOrigin { offset, dimensions: self.origin.dimensions.max(E::dimensions()) },
            ..self
        }
    }

    #[inline]
    fn new<E: Extent>(count: Count, extent: E) -> Self {
        let origin = GridOrigin { offset: [0; 3], dimensions: E::dimensions() };
        Self { count, extent: extent.sides(), group_size: None, unnamed_local_memory: 0, origin }
    }

    /// Checks the grid against a kernel whose arguments take `local_memory` bytes in a group of a
    /// given size. A grid with no work items has no shape.
    pub(crate) fn resolve(
        &self,
        kernel: &Kernel,
        local_memory: impl FnOnce(Sides) -> usize,
    ) -> Result<Option<Shape>> {
        self.fit(&Limits::of(kernel), local_memory).map_err(|error| refusal(kernel, error))
    }

    /// The shape that [`resolve`](Self::resolve) gives with no local memory in the arguments, or
    /// `None` for the full check. `code` is `kernel`, or a safe form of it.
    #[inline(always)]
    pub(super) fn resolve_quickly(&self, kernel: &Kernel, code: &Kernel) -> Option<Shape> {
        let line = self.fit_line(&Limits::of_form(kernel, code));
        line.or_else(|| self.resolve_safely(kernel, code, |_| 0).ok()?)
    }

    /// The common case of [`fit`](Self::fit), in plain numbers: arrays would go through memory.
    #[inline(always)]
    fn fit_line(&self, limits: &Limits<'_>) -> Option<Shape> {
        let Self { count, extent: [len @ (1..), 1, 1], unnamed_local_memory: 0, .. } = *self else {
            return None;
        };
        let side = match (self.group_size, limits.required_group_size) {
            (Some([side, 1, 1]), None) | (None, Some([side, 1, 1])) => side,
            (None, None) if count != Count::Exactly => limits.covering_group_size([len, 1, 1])[0],
            _ => return None,
        };
        let fits = (1..=limits.kernel.max_group_size).contains(&side)
            && side <= limits.device.max_group_extent[0]
            && limits.kernel.local_memory <= limits.device.local_memory
            && matches!(self.origin.offset, [0, 0, 0]);
        let groups = match count {
            _ if !fits => return None,
            Count::Groups => len,
            Count::Exactly if len % side != 0 => return None,
            Count::Exactly | Count::AtLeast => len.div_ceil(side),
        };
        let origin = GridOrigin { offset: [0; 3], dimensions: self.origin.dimensions.max(1) };
        let (groups, group_size) = ([groups, 1, 1], [side, 1, 1]);
        (groups[0] <= limits.device.max_groups[0]
            && groups[0].checked_mul(side)? <= limits.max_work_items[0])
            .then_some(Shape { groups, group_size, unnamed_local_memory: 0, origin })
    }

    /// As [`resolve`](Self::resolve), for `code`, which is a safe form of `kernel` and has limits of its own.
    #[inline(never)]
    pub(super) fn resolve_safely(
        &self,
        kernel: &Kernel,
        code: &Kernel,
        local_memory: impl FnOnce(Sides) -> usize,
    ) -> Result<Option<Shape>> {
        let limits = Limits::of_form(kernel, code);
        self.fit(&limits, local_memory).map_err(|error| safe_refusal(kernel, code, error))
    }

    #[inline(always)]
    fn choose_group_size(&self, limits: &Limits<'_>) -> Result<Sides> {
        Ok(match self.group_size.or(limits.required_group_size) {
            Some(size) => limits.check_group_size(size)?,
            None if self.count == Count::Exactly => limits.dividing_group_size(self.extent),
            None => limits.covering_group_size(self.extent),
        })
    }

    #[inline(always)]
    fn fit(
        &self,
        limits: &Limits<'_>,
        local_memory: impl FnOnce(Sides) -> usize,
    ) -> Result<Option<Shape>> {
        let group_size = self.choose_group_size(limits)?;
        let unnamed_local_memory =
            limits.check_local_memory(self.unnamed_local_memory, local_memory(group_size))?;
        if matches!(self.extent, [0, _, _] | [_, 0, _] | [_, _, 0]) {
            return Ok(None);
        }

        let groups = [
            self.groups_along(0, group_size, limits)?,
            self.groups_along(1, group_size, limits)?,
            self.groups_along(2, group_size, limits)?,
        ];
        if self.origin.offset != [0; 3] {
            limits.check_offset(self.origin.offset, groups, group_size)?;
        }
        let needed = if group_size[2] > 1 { 3 } else { 1 + u32::from(group_size[1] > 1) };
        let origin = GridOrigin { dimensions: self.origin.dimensions.max(needed), ..self.origin };
        Ok(Some(Shape { groups, group_size, unnamed_local_memory, origin }))
    }

    #[inline(always)]
    fn groups_along(&self, axis: usize, group_size: Sides, limits: &Limits<'_>) -> Result<usize> {
        let (extent, side) = (self.extent[axis], group_size[axis]);
        let count = match self.count {
            _ if side == 1 => extent,
            Count::Groups => extent,
            Count::Exactly if extent % side != 0 => return Err(uneven(self.extent, group_size)),
            Count::Exactly | Count::AtLeast => extent.div_ceil(side),
        };
        let (most, most_items) = (limits.device.max_groups[axis], limits.max_work_items[axis]);
        if count > most || count.checked_mul(side).is_none_or(|items| items > most_items) {
            return Err(too_many_groups(axis, count, most.min(most_items / side)));
        }
        Ok(count)
    }
}

impl Kernel {
    /// The group size that a launch over `grid` has.
    ///
    /// # Errors
    ///
    /// `Grid` if no group size suits both the grid and the kernel.
    pub fn group_size_for(&self, grid: Grid) -> Result<[usize; 3]> {
        grid.choose_group_size(&Limits::of(self)).map_err(|error| refusal(self, error))
    }
}

struct Limits<'a> {
    device: &'a DeviceInfo,
    kernel: &'a KernelLimits,
    required_group_size: Option<Sides>,
    max_work_items: &'a Sides,
}

impl<'a> Limits<'a> {
    /// Large enough to fill any current GPU, and small enough to share one out evenly.
    const GOOD_GROUP_SIZE: usize = 256;

    #[inline(always)]
    fn of(kernel: &'a Kernel) -> Self {
        Self {
            device: kernel.device().info(),
            kernel: kernel.limits(),
            required_group_size: kernel.info().required_group_size,
            max_work_items: kernel.max_work_items(),
        }
    }

    #[inline(always)]
    fn of_form(kernel: &'a Kernel, code: &'a Kernel) -> Self {
        let required = kernel.info().required_group_size;
        Self { required_group_size: required.or(code.info().required_group_size), ..Self::of(code) }
    }

    #[inline(always)]
    fn check_group_size(&self, size: Sides) -> Result<Sides> {
        let items = size[0].saturating_mul(size[1]).saturating_mul(size[2]);
        let fits = (1..=self.kernel.max_group_size).contains(&items)
            && (0..3).all(|axis| size[axis] <= self.device.max_group_extent[axis])
            && self.required_group_size.is_none_or(|required| required == size);
        if fits { Ok(size) } else { Err(self.group_size_error(size, items)) }
    }

    #[cold]
    fn group_size_error(&self, size: Sides, items: usize) -> Error {
        let (most, widest) = (self.kernel.max_group_size, self.device.max_group_extent);
        let problem = match self.required_group_size {
            Some(required) if required != size => format!("it requires {}", show_sides(required)),
            _ if items == 0 => "a group cannot be empty".to_owned(),
            _ if items > most => format!("its groups hold at most {most} work items"),
            _ => format!("a group is at most {} along its sides", show_sides(widest)),
        };
        error!(Grid, "the group size is {}, but {problem}", show_sides(size))
    }

    /// Powers of two. A line always gets the same size, as PoCL compiles again for each new one.
    #[inline(always)]
    fn covering_group_size(&self, extent: Sides) -> Sides {
        /// A row of this many reads whole cache lines, and leaves room for the other sides.
        const ROW: usize = 32;

        let floor = |limit: usize| 1 << limit.max(1).ilog2();
        let widest = self.device.max_group_extent;
        let items: usize = floor(self.kernel.max_group_size.min(Self::GOOD_GROUP_SIZE));
        if extent[1] == 1 && extent[2] == 1 {
            return [items.min(floor(widest[0])), 1, 1];
        }
        let side = |axis: usize, room: usize| {
            extent[axis].min(room).next_power_of_two().min(floor(widest[axis]))
        };
        let x = side(0, items.min(ROW));
        let y = side(1, items / x);
        let z = side(2, items / (x * y));
        [side(0, items / (y * z)), y, z]
    }

    fn dividing_group_size(&self, extent: Sides) -> Sides {
        let covering = self.covering_group_size(extent);
        let mut room = self.kernel.max_group_size.clamp(1, Self::GOOD_GROUP_SIZE);
        std::array::from_fn(|axis| {
            let most = covering[axis].min(room).min(extent[axis]);
            let side =
                (1..=most).rev().find(|side| extent[axis].is_multiple_of(*side)).unwrap_or(1);
            room /= side;
            side
        })
    }

    fn check_offset(&self, offset: Sides, groups: Sides, group_size: Sides) -> Result<()> {
        let fits = |axis: usize| {
            offset[axis] <= self.max_work_items[axis] - groups[axis] * group_size[axis]
        };
        if !self.kernel.takes_offset {
            return Err(error!(
                Unsupported,
                "native CUDA code has no global offset: pass it as an argument"
            ));
        } else if !(0..3).all(fits) {
            return Err(error!(Grid, "the offset {offset:?} takes the grid past the largest id"));
        }
        Ok(())
    }

    /// Gives the unnamed local memory with its padding.
    #[inline(always)]
    fn check_local_memory(&self, unnamed: usize, in_arguments: usize) -> Result<usize> {
        let (declared, most) = (self.kernel.local_memory, self.device.local_memory);
        if unnamed == 0 && in_arguments == 0 && declared <= most {
            return Ok(0);
        }
        if unnamed > 0 && !self.device.has(Capability::UnnamedLocalMemory) {
            return Err(error!(
                Unsupported,
                "only CUDA has `extern __shared__`: pass a `Local` argument"
            ));
        }
        let padded = unnamed.checked_next_multiple_of(ArgValue::LOCAL_ALIGNMENT).unwrap_or(unnamed);
        let at_launch = padded.saturating_add(in_arguments);
        if at_launch.saturating_add(declared) > most {
            return Err(error!(
                Grid,
                "{at_launch} bytes of local memory at launch and {declared} declared exceed the \
                 limit of {most}"
            ));
        }
        Ok(padded)
    }
}

#[cold]
fn refusal(kernel: &Kernel, cause: Error) -> Error {
    let (name, device) = (kernel.name(), kernel.device());
    cause.context(format_args!("kernel `{name}` on {device}")).with_kernel(name)
}

#[cold]
fn safe_refusal(kernel: &Kernel, code: &Kernel, cause: Error) -> Error {
    let (unchecked, safe) = (kernel.limits().max_group_size, code.limits().max_group_size);
    let error = refusal(kernel, cause);
    if safe >= unchecked {
        return error;
    }
    let message = format!(
        "{error}\n  its safe form has room for the registers and private arrays of {safe} work items \
         in a group, where `launch` allows {unchecked}"
    );
    error.with_message(message)
}

#[cold]
fn uneven(extent: Sides, group_size: Sides) -> Error {
    let (extent, group_size) = (show_sides(extent), show_sides(group_size));
    error!(
        Grid,
        "groups of {group_size} do not divide exactly {extent} work items; use `Grid::cover`"
    )
}

#[cold]
fn too_many_groups(axis: usize, count: usize, most: usize) -> Error {
    error!(Grid, "{count} groups along {} exceed the limit of {most}", ["x", "y", "z"][axis])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fit(grid: Grid, max_group_size: usize) -> Result<Option<Shape>> {
        fit_within(grid, max_group_size, usize::MAX)
    }

    fn fit_within(grid: Grid, max_group_size: usize, most_items: usize) -> Result<Option<Shape>> {
        let (mut device, mut kernel) = (DeviceInfo::default(), KernelLimits::default());
        device.max_group_extent = [1024, 1024, 64];
        device.max_groups = [i32::MAX as usize, 65_535, 65_535];
        kernel.max_group_size = max_group_size;
        let max_work_items = &[most_items; 3];
        let limits =
            Limits { device: &device, kernel: &kernel, required_group_size: None, max_work_items };
        let shape = grid.fit(&limits, |_| 0);
        if let Some(line) = grid.fit_line(&limits) {
            assert_eq!(shape.as_ref().ok(), Some(&Some(line)));
        }
        shape
    }

    #[test]
    fn a_line_has_the_same_limits_on_the_quick_way() {
        for len in [0, 1, 255, 256, (1 << 31) - 1, 1 << 31, 1 << 32, (1 << 32) + 1, usize::MAX] {
            for side in [0, 1, 3, 256, 257] {
                for grid in [Grid::cover(len), Grid::exact(len), Grid::groups(len, 1)] {
                    let fits = fit_within(grid.group_size(side), 256, 1 << 32).is_ok();
                    assert!(!fits || (1..=256).contains(&side) && len <= 1 << 32);
                }
            }
        }
    }

    #[test]
    fn groups_follow_the_shape_of_the_work() {
        for (grid, expected) in [
            (Grid::cover(3), [256, 1, 1]),
            (Grid::cover([1920, 1080]), [32, 8, 1]),
            (Grid::cover([1920, 2]), [128, 2, 1]),
            (Grid::cover([1, 1_000_000]), [1, 256, 1]),
            (Grid::cover([1, 1, 1000]), [1, 1, 64]),
            (Grid::exact(1000), [250, 1, 1]),
            (Grid::exact(1009), [1, 1, 1]),
        ] {
            assert_eq!(fit(grid, 1024).unwrap().unwrap().group_size, expected, "{grid:?}");
        }
    }

    #[test]
    fn a_grid_that_does_not_fit_is_told_the_limit() {
        for (grid, expected) in [
            (Grid::groups(1, 2048), "at most 1024 work items"),
            (Grid::groups(1, [1, 1, 128]), "at most 1024 x 1024 x 64"),
            (Grid::groups(1, 0), "cannot be empty"),
            (Grid::groups(1, [usize::MAX; 3]), "at most 1024 work items"),
            (Grid::groups([1, 65_536], 1), "65536 groups along y exceed the limit of 65535"),
            (Grid::cover(usize::MAX), "groups along x exceed"),
            (Grid::exact(100).group_size(64), "groups of 64 do not divide exactly 100"),
        ] {
            let error = fit(grid, 1024).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn a_picked_group_fits_and_wastes_less_than_itself(
            extent in [1..5000usize, 1..300usize, 1..300usize],
            dimensions in 1..=3usize,
            most in 1..=1024usize,
        ) {
            let extent: Sides = std::array::from_fn(|i| if i < dimensions { extent[i] } else { 1 });
            for (grid, is_exact) in [(Grid::cover(extent), false), (Grid::exact(extent), true)] {
                let Shape { groups, group_size, .. } = fit(grid, most).unwrap().unwrap();
                prop_assert!(group_size.iter().product::<usize>() <= most && group_size[2] <= 64);
                for axis in 0..3 {
                    let surplus = groups[axis] * group_size[axis] - extent[axis];
                    let allowed = if is_exact { 1 } else { group_size[axis] };
                    prop_assert!(surplus < allowed);
                }
            }
        }
    }
}
