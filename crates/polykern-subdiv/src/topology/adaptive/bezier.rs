//! The control points of a patch, as `samples.pk` lays them out.
//!
//! Each corner gives five: its limit, a handle along each of its sides, and an inner point for each
//! of its sides. Where every corner is polynomial the two inner points agree, and the patch is the
//! limit surface itself. Otherwise they make it meet its neighbours with one tangent plane.

use super::spans::Corner;
use super::sums::{Sum, Sums};

/// For each corner: where its limit, the handles after and before it, and its inner point lie.
const QUAD: [[usize; 4]; 4] = [[0, 1, 4, 5], [3, 7, 2, 6], [15, 14, 11, 10], [12, 8, 13, 9]];
const TRIANGLE: [[usize; 4]; 3] = [[0, 1, 5, 6], [4, 8, 3, 7], [14, 12, 13, 10]];
/// Where the middle of each side of a triangle lies.
const MIDDLES: [usize; 3] = [2, 11, 9];

/// The sums of a polynomial patch, and of a Gregory patch. Both fill whole sectors of a GPU's cache.
const SIZES: [usize; 2] = [16, 24];

/// One of a corner's two sides.
#[derive(Clone, Copy, PartialEq)]
enum Towards {
    Next,
    Previous,
}

struct Patch<'a> {
    corners: &'a [Corner<'a>],
    is_gregory: bool,
}

/// The points of a quad that is a B-spline, row by row, for `spline_coefficients`.
pub(super) fn spline_points(corners: &[Corner<'_>]) -> Option<[u32; 16]> {
    const MIRRORED: u32 = u32::MAX;
    const PLACES: [[usize; 4]; 4] = [[5, 4, 0, 1], [6, 2, 3, 7], [10, 11, 15, 14], [9, 13, 12, 8]];
    let patch = Patch { corners, is_gregory: false };
    // A crease that ends at a corner is one to only the other end of its side.
    let is_even =
        |i| patch.is_crease(i, Towards::Next) == patch.is_crease((i + 1) % 4, Towards::Previous);
    if patch.is_triangle() || !(0..4).all(|i| corners[i].is_polynomial() && is_even(i)) {
        return None;
    }
    let mut points = [MIRRORED; 16];
    for (corner, places) in corners.iter().zip(PLACES) {
        for (point, place) in corner.spline_points().into_iter().zip(places) {
            points[place] = point.unwrap_or(MIRRORED);
        }
    }
    Some(points)
}

/// Adds a patch's sums, and tells whether it is a Gregory patch.
pub(super) fn add_patch(corners: &[Corner<'_>], sums: &mut Sums) -> bool {
    let patch = Patch { corners, is_gregory: !corners.iter().all(Corner::is_polynomial) };
    let mut points: [Sum; SIZES[1]] = Default::default();
    let places = if patch.is_triangle() { &TRIANGLE[..] } else { &QUAD[..] };
    for (i, &[limit, after, before, inner]) in places.iter().enumerate() {
        points[limit] = Sum::of(corners[i].limit());
        points[after] = patch.raised_handle(i, Towards::Next);
        points[before] = patch.raised_handle(i, Towards::Previous);
        points[inner] = patch.inner_point(i, Towards::Previous);
        if patch.is_gregory {
            points[SIZES[0] + i] = patch.inner_point(i, Towards::Next) - points[inner].clone();
        }
        if patch.is_triangle() {
            points[MIDDLES[i]] = patch.middle(i);
        }
    }

    let origin = corners[0].limit();
    sums.add_point(origin, Sum::default());
    for point in points.into_iter().take(SIZES[usize::from(patch.is_gregory)]).skip(1) {
        sums.add_offset(origin, point);
    }
    patch.is_gregory
}

impl Patch<'_> {
    fn is_triangle(&self) -> bool {
        self.corners.len() == 3
    }

    /// The corner at the other end of a side, and the side as seen from there.
    fn far(&self, i: usize, side: Towards) -> (usize, Towards) {
        let count = self.corners.len();
        match side {
            Towards::Next => ((i + 1) % count, Towards::Previous),
            Towards::Previous => ((i + count - 1) % count, Towards::Next),
        }
    }

    fn spoke(&self, i: usize, side: Towards) -> usize {
        self.corners[i].place + usize::from(side == Towards::Previous)
    }

    fn is_crease(&self, i: usize, side: Towards) -> bool {
        self.corners[i].ends_at(self.spoke(i, side))
    }

    /// Whether a side is as it would be in a regular mesh.
    fn is_regular(&self, i: usize, side: Towards) -> bool {
        let ends = [i, self.far(i, side).0];
        !self.is_gregory || ends.iter().all(|&end| self.corners[end].is_regular())
    }

    fn handle(&self, i: usize, side: Towards) -> Sum {
        self.corners[i].handle(self.spoke(i, side))
    }

    /// The handle, for the degree of the patch: a triangle's sides are quartic.
    fn raised_handle(&self, i: usize, side: Towards) -> Sum {
        match self.is_triangle() {
            true => Sum::of(self.corners[i].limit()) * 0.25 + self.handle(i, side) * 0.75,
            false => self.handle(i, side),
        }
    }

    /// The middle control point of a triangle's side after a corner.
    fn middle(&self, i: usize) -> Sum {
        let (corner, (far, back)) = (&self.corners[i], self.far(i, Towards::Next));
        let creased = [self.is_crease(i, Towards::Next), self.is_crease(far, back)];
        if creased == [true; 2] || (creased == [false; 2] && self.is_regular(i, Towards::Next)) {
            let tip = |turn| corner.tip(corner.place as isize + turn);
            (corner.hub() + tip(0)) * (1.0 / 3.0) + (tip(-1) + tip(1)) * (1.0 / 6.0)
        } else {
            (self.handle(i, Towards::Next) + self.handle(far, back)) * 0.5
        }
    }

    fn inner_point(&self, i: usize, side: Towards) -> Sum {
        // There is nothing to meet across a crease, so the corner's other side decides.
        let other = self.far(i, side).1;
        let side = if self.is_crease(i, side) { other } else { side };
        if self.is_crease(i, side) || self.is_regular(i, side) {
            return self.regular_inner_point(&self.corners[i]);
        }

        let (corner, (far, back)) = (&self.corners[i], self.far(i, side));
        let spoke = self.spoke(i, side) as isize;
        let across = corner.tip(spoke + 1) - corner.tip(spoke - 1);
        let (degree, across) = match self.is_triangle() {
            true => (4.0, across * (7.0 / 72.0)),
            false => (
                3.0,
                (across * 2.0 + corner.diagonal(spoke) - corner.diagonal(spoke - 1)) * (1.0 / 18.0),
            ),
        };
        let [near_cos, far_cos] =
            [corner, &self.corners[far]].map(|end| end.angle().cos() / degree);
        Sum::of(corner.limit()) * far_cos
            + self.handle(i, side) * (1.0 - 2.0 * near_cos - far_cos)
            + self.handle(far, back) * (2.0 * near_cos)
            + across * if side == Towards::Next { 1.0 } else { -1.0 }
    }

    fn regular_inner_point(&self, corner: &Corner<'_>) -> Sum {
        let spoke = corner.place as isize;
        let neighbours = corner.tip(spoke) + corner.tip(spoke + 1);
        if self.is_triangle() {
            let beyond = corner.tip(spoke - 1) + corner.tip(spoke + 2);
            (corner.hub() * 10.0 + neighbours * 6.0 + beyond) * (1.0 / 24.0)
        } else {
            (corner.hub() * 4.0 + neighbours * 2.0 + corner.diagonal(spoke)) * (1.0 / 9.0)
        }
    }
}
