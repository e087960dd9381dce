//! The spans at the corners of a face: the faces around each that no infinitely sharp edge parts
//! from it. They tell whether the face is a polynomial patch, and give the points of its patch.

use std::f64::consts::{PI, TAU};

use smallvec::SmallVec;

use super::sums::{Sum, Sums};
use crate::Scheme;
use crate::topology::level::Fan;
use crate::topology::limit::{eigenvalue, inward, smooth_value};
use crate::topology::rules::is_semi_sharp;
use crate::topology::{Adjacency, INFINITE, Level};

pub(super) struct Spans<'a> {
    level: &'a Level,
    adjacency: &'a Adjacency,
    points: &'a [u32],
    scheme: Scheme,
    spans: Vec<Span>,
    /// For each corner, its span and its place in that. They are found when first needed.
    places: Vec<Option<(u32, u32)>>,
    /// For each vertex, its count of infinitely sharp spokes, and whether anything there will fade.
    sharpness: Vec<(u32, bool)>,
}

struct Span {
    fan: Fan,
    is_sharp: bool,
    /// Whether refinement would still change the patches here.
    is_feature: bool,
    /// The limit, and the points a third of a tangent from it: along the first spoke, and across.
    frame: Option<[u32; 3]>,
}

/// A corner of a patch.
pub(super) struct Corner<'a> {
    spans: &'a Spans<'a>,
    span: &'a Span,
    /// The patch's place among the span's faces, which is also the spoke that it leaves along.
    pub(super) place: usize,
}

impl<'a> Spans<'a> {
    pub(super) fn new(
        level: &'a Level,
        adjacency: &'a Adjacency,
        points: &'a [u32],
        scheme: Scheme,
    ) -> Self {
        let mut sharpness: Vec<_> =
            level.vertex_sharpness.iter().map(|&s| (0, is_semi_sharp(s))).collect();
        for (end, &vertex) in level.ends.iter().enumerate() {
            let ((infinite, fades), edge) =
                (&mut sharpness[vertex as usize], level.edge_sharpness[end / 2]);
            *infinite += u32::from(edge >= INFINITE);
            *fades |= is_semi_sharp(edge);
        }
        let places = vec![None; level.sides.len()];
        Self { level, adjacency, points, scheme, spans: Vec::new(), places, sharpness }
    }

    pub(super) fn has_feature(&mut self, face: usize) -> bool {
        self.level.faces.corners(face).any(|corner| {
            let (span, _) = self.place(corner);
            self.spans[span].is_feature
        })
    }

    pub(super) fn corners(&mut self, face: usize) -> SmallVec<[Corner<'_>; 4]> {
        let places: SmallVec<[_; 4]> =
            self.level.faces.corners(face).map(|c| self.place(c)).collect();
        places
            .iter()
            .map(|&(span, place)| Corner { spans: self, span: &self.spans[span], place })
            .collect()
    }

    /// Adds to `sums` the frames that a face's corners still lack, for their limits and handles.
    pub(super) fn add_frames(&mut self, face: usize, sums: &mut Sums) {
        for corner in self.level.faces.corners(face) {
            let (span, place) = self.place(corner);
            if self.spans[span].frame.is_none() {
                let frame = Corner { spans: self, span: &self.spans[span], place }.add_frame(sums);
                self.spans[span].frame = Some(frame);
            }
        }
    }

    fn place(&mut self, corner: usize) -> (usize, usize) {
        loop {
            if let Some((span, place)) = self.places[corner] {
                return (span as usize, place as usize);
            }
            let span = self.span_around(corner);
            for (place, &corner) in (0..).zip(&span.fan.corners) {
                self.places[corner] = Some((self.spans.len() as u32, place));
            }
            self.spans.push(span);
        }
    }

    fn span_around(&self, corner: usize) -> Span {
        let Self { level, adjacency, scheme, .. } = *self;
        let vertex = level.faces.vertices[corner] as usize;
        let (own, (infinite, fades)) = (level.vertex_sharpness[vertex], self.sharpness[vertex]);
        // The end of a crease is smooth all the way round.
        let is_dart = infinite == 1 && own == 0.0 && !fades;
        let parts = |end: u32| !is_dart && level.edge_sharpness[end as usize / 2] >= INFINITE;
        let fan = adjacency.fan(level, corner, parts);
        let is_sharp = own >= INFINITE || !(fan.is_closed || infinite == 2);

        let is_polygon =
            |&c: &usize| level.faces.corners(adjacency.face_of(c)).len() != scheme.sides();
        let mut span = Span { is_sharp, is_feature: false, frame: None, fan };
        span.is_feature = fades
            || is_dart
            || !span.is_polynomial(scheme)
            || span.fan.corners.iter().any(is_polygon);
        span
    }
}

impl Span {
    fn is_regular(&self, scheme: Scheme) -> bool {
        let valence = if scheme == Scheme::Loop { 6 } else { 4 };
        !self.is_sharp
            && self.fan.corners.len() == if self.fan.is_closed { valence } else { valence / 2 }
    }

    fn is_polynomial(&self, scheme: Scheme) -> bool {
        self.is_regular(scheme)
            || (self.is_sharp && self.fan.corners.len() == 1 && !self.fan.is_closed)
    }
}

impl Corner<'_> {
    pub(super) fn faces(&self) -> usize {
        self.span.fan.corners.len()
    }

    /// Whether it is smooth, with the scheme's count of faces inside the mesh or along a crease.
    pub(super) fn is_regular(&self) -> bool {
        self.span.is_regular(self.spans.scheme)
    }

    /// Whether it is regular, or is a sharp corner of only this face.
    pub(super) fn is_polynomial(&self) -> bool {
        self.span.is_polynomial(self.spans.scheme)
    }

    /// Whether the span ends at this spoke.
    pub(super) fn ends_at(&self, spoke: usize) -> bool {
        !self.span.fan.is_closed && (spoke == 0 || spoke == self.faces())
    }

    /// The angle that each face takes in the tangent plane.
    pub(super) fn angle(&self) -> f64 {
        (if self.span.fan.is_closed { TAU } else { PI }) / self.faces() as f64
    }

    /// The point `steps` corners on from this one in one of the span's faces.
    fn in_face(&self, face: usize, steps: isize) -> u32 {
        let Spans { level, adjacency, points, .. } = self.spans;
        let corner = adjacency.turn(level, self.span.fan.corners[face % self.faces()], steps);
        points[level.faces.vertices[corner] as usize]
    }

    fn tip_point(&self, spoke: usize) -> u32 {
        if spoke == self.faces() { self.in_face(spoke - 1, -1) } else { self.in_face(spoke, 1) }
    }

    /// For a polynomial corner of a quad: its own point, and the three on its far side from the patch, in
    /// turning order, as far as its span has them.
    pub(super) fn spline_points(&self) -> [Option<u32>; 4] {
        let place = self.place;
        let [after, across, before] = match (self.faces(), place) {
            (4, _) => [1, 2, 3].map(|steps| Some(self.in_face(place + 2, steps))),
            (2, 0) => [Some(self.tip_point(2)), None, None],
            (2, _) => [None, None, Some(self.tip_point(0))],
            _ => [None; 3],
        };
        [Some(self.in_face(0, 0)), after, across, before]
    }

    pub(super) fn hub(&self) -> Sum {
        Sum::of(self.in_face(0, 0))
    }

    /// The far end of a spoke. One spoke past the span's end, it is a triangle's mirror image.
    pub(super) fn tip(&self, spoke: isize) -> Sum {
        let last = self.faces() as isize;
        match spoke {
            _ if self.span.fan.is_closed => {
                Sum::of(self.tip_point(spoke.rem_euclid(last) as usize))
            }
            -1 => self.hub() + self.tip(0) - self.tip(1),
            _ if spoke > last => self.hub() + self.tip(last) - self.tip(last - 1),
            _ => Sum::of(self.tip_point(spoke as usize)),
        }
    }

    /// The far corner of the quad after a spoke.
    pub(super) fn diagonal(&self, spoke: isize) -> Sum {
        Sum::of(self.in_face(spoke.rem_euclid(self.faces() as isize) as usize, 2))
    }

    pub(super) fn limit(&self) -> u32 {
        self.span.frame.map_or(self.in_face(0, 0), |[limit, ..]| limit)
    }

    /// The second control point of the cubic Bezier curve that leaves along a spoke.
    pub(super) fn handle(&self, spoke: usize) -> Sum {
        match self.span.frame {
            Some(frame) if !self.span.is_sharp => {
                let [limit, along, across] = frame.map(Sum::of);
                let (sin, cos) = (self.angle() * spoke as f64).sin_cos();
                limit * (1.0 - cos - sin) + along * cos + across * sin
            }
            _ => self.hub() * (2.0 / 3.0) + self.tip(spoke as isize) * (1.0 / 3.0),
        }
    }

    fn add_frame(&self, sums: &mut Sums) -> [u32; 3] {
        let (hub, scheme, faces) = (self.in_face(0, 0), self.spans.scheme, self.faces());
        if self.span.is_sharp {
            return [hub; 3];
        }
        let spokes = 0..faces + usize::from(!self.span.fan.is_closed);
        let weights: SmallVec<[_; 6]> =
            spokes.clone().map(|spoke| self.frame_weights(spoke)).collect();
        [0, 1, 2].map(|which| {
            let tips =
                spokes.clone().map(|spoke| (self.tip_point(spoke), weights[spoke][which][0]));
            // A far corner is in the means of the spokes on both sides of it.
            let diagonal = |face: usize| {
                let beside =
                    [face, (face + 1) % weights.len()].map(|spoke| weights[spoke][which][1]);
                (self.in_face(face, 2), 0.5 * (beside[0] + beside[1]))
            };
            sums.add_point(
                hub,
                tips.chain((0..faces).filter(|_| scheme != Scheme::Loop).map(diagonal)).collect(),
            )
        })
    }

    /// For each point of the frame, the weights of a spoke's tip and of the mean of the far corners
    /// beside it. The tangents are those of Loop, Schaefer, Ni and Castaño's Gregory patches, at the
    /// lengths that OpenSubdiv gives them.
    fn frame_weights(&self, spoke: usize) -> [[f64; 2]; 3] {
        let (scheme, faces) = (self.spans.scheme, self.faces());
        let (n, step) = (faces as f64, self.angle().cos());
        let (value, along, across);
        if self.span.fan.is_closed {
            let tangent = match (scheme, faces) {
                (Scheme::Loop, _) => [(3.0 + 2.0 * step) / (6.0 * n), 0.0],
                (_, ..3) => [0.0; 2],
                _ => [2.0 + 2.0 * step, 1.0].map(|w| w / (n * (n + 5.0) * eigenvalue(faces))),
            };
            let (sin, cos) = (self.angle() * spoke as f64).sin_cos();
            value = smooth_value(scheme, faces);
            [along, across] = [cos, sin].map(|share| tangent.map(|weight| weight * share));
        } else {
            let sixth = if self.ends_at(spoke) { 1.0 / 6.0 } else { 0.0 };
            let length = match (scheme, faces) {
                (Scheme::Loop, 3) => 1.0 / 3.0,
                (Scheme::Loop, _) => 1.0 / 8.0,
                _ => n * (3.0 + step) / (3.0 * (3.0 * n + step)),
            };
            (value, along) = ([sixth, 0.0], [if spoke == 0 { sixth } else { -sixth }, 0.0]);
            across = inward(scheme, faces, spoke).map(|weight| weight * length);
        }
        [[0.0; 2], along, across].map(|tangent| [value[0] + tangent[0], value[1] + tangent[1]])
    }
}
