//! From sharpness to weights. Both kinds of table take theirs from here.

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};

use crate::{Decay, Mesh, Scheme};

/// The sharpness that never decays.
pub(crate) const INFINITE: f32 = 10.0;

/// The `VertexMask` of `common.pk`.
#[derive(Clone, Copy, Debug, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct VertexMask {
    pub(super) ring: f32,
    pub(super) crease: f32,
    pub(super) creased: [u32; 2],
}

/// The shares of the smooth and the crease rule in a vertex's child. The rest is the corner's.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Blend {
    pub(super) smooth: f32,
    crease: f32,
    /// The two spokes of the crease.
    creased: [u32; 2],
}

/// The semi-sharp spokes of a vertex that one of its face-varying values lacks. Chaikin's decay
/// still averages over them.
#[derive(Clone)]
pub(super) struct Beyond {
    pub(super) spokes: Vec<f32>,
    /// How many of them, from the first, keep the value a corner for as long as they are sharp.
    pub(super) leading: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    Smooth,
    Crease([u32; 2]),
    Corner,
}

impl Rule {
    pub(super) fn of(vertex: f32, spokes: &[f32]) -> Self {
        let mut sharp = (0..).zip(spokes).filter(|(_, s)| **s > 0.0).map(|(spoke, _)| spoke);
        match [sharp.next(), sharp.next(), sharp.next()] {
            _ if vertex > 0.0 => Self::Corner,
            [_, None, _] => Self::Smooth,
            [Some(p), Some(q), None] => Self::Crease([p, q]),
            _ => Self::Corner,
        }
    }
}

impl Blend {
    /// Decays a vertex's sharpness, given that of its spokes before and after the step.
    fn of_step(vertex: &mut f32, spokes: &[f32], halves: &[f32]) -> Self {
        let old = *vertex;
        *vertex = decayed(old);
        let (before, after) = (Rule::of(old, spokes), Rule::of(*vertex, halves));
        if before == after {
            return Self::default().with(before, 1.0);
        }
        let changes = [(&old, &*vertex)].into_iter().chain(spokes.iter().zip(halves));
        let faded = changes.filter(|(old, new)| **old > 0.0 && **new == 0.0).map(|(old, _)| *old);
        let (sum, count) = sum_and_count(faded);
        let share = (sum / count).min(1.0);
        Self::default().with(before, share).with(after, 1.0 - share)
    }

    fn with(self, rule: Rule, share: f32) -> Self {
        match rule {
            Rule::Smooth => Self { smooth: share, ..self },
            Rule::Crease(creased) => Self { crease: share, creased, ..self },
            Rule::Corner => self,
        }
    }
}

pub(crate) struct Rules {
    pub(super) scheme: Scheme,
    pub(crate) decay: Decay,
    pub(crate) smooth_triangles: bool,
    /// Whether the data is interpolated linearly, whatever the sharpness.
    pub(crate) is_linear: bool,
}

impl Rules {
    pub(super) fn of(mesh: &Mesh) -> Self {
        let Mesh { scheme, decay, smooth_triangles, .. } = *mesh;
        Self { scheme, decay, smooth_triangles, is_linear: scheme == Scheme::Bilinear }
    }

    /// Takes a vertex one level on: decays its sharpness, and that of its `spokes` into `halves`.
    pub(super) fn step(&self, vertex: &mut f32, spokes: &[f32], halves: &mut [f32]) -> Blend {
        self.decay_spokes(spokes, halves);
        Blend::of_step(vertex, spokes, halves)
    }

    /// [`Rules::step`], for a vertex that may have spokes beyond a seam. They decay too.
    pub(super) fn step_beside(
        &self,
        beyond: Option<&mut Beyond>,
        vertex: &mut f32,
        spokes: &[f32],
        halves: &mut [f32],
    ) -> Blend {
        let Some(beyond) = beyond else { return self.step(vertex, spokes, halves) };
        let all = [spokes, &beyond.spokes].concat();
        let mut left = all.clone();
        self.decay_spokes(&all, &mut left);
        halves.copy_from_slice(&left[..spokes.len()]);
        let others = &left[spokes.len()..];
        if beyond.leading > 0 {
            let leading = beyond.spokes[..beyond.leading].iter().copied();
            let (sum, count) = sum_and_count(leading.filter(|&s| s > 0.0));
            // As in OpenSubdiv, a crease on the seam itself holds the corner for one more level.
            *vertex = match count > 0.0 {
                true if others.iter().any(|&s| s > 0.0) => 2.0,
                true => (sum / count).min(1.0),
                false => 0.0,
            };
        }
        beyond.spokes.copy_from_slice(others);
        Blend::of_step(vertex, spokes, halves)
    }

    pub(super) fn decay_spokes(&self, spokes: &[f32], halves: &mut [f32]) {
        let (sum, count) = match self.decay {
            Decay::Uniform => (0.0, 0.0),
            Decay::Chaikin => sum_and_count(spokes.iter().copied().filter(|&s| is_semi_sharp(s))),
        };
        for (half, &own) in halves.iter_mut().zip(spokes) {
            *half = if count > 1.0 && is_semi_sharp(own) {
                let others = (sum - own) / (count - 1.0);
                (0.75 * own + 0.25 * others - 1.0).max(0.0)
            } else {
                decayed(own)
            };
        }
    }

    pub(super) fn vertex_mask(&self, blend: Blend, valence: usize) -> VertexMask {
        let n = valence as f64;
        let ring = match self.scheme {
            _ if blend.smooth == 0.0 => 0.0,
            Scheme::Loop if valence == 6 => 1.0 / 16.0,
            Scheme::Loop => loop_ring_weight(valence),
            _ => 1.0 / (n * n),
        };
        let Blend { smooth, crease, creased } = blend;
        VertexMask { ring: smooth * ring as f32, crease: crease / 8.0, creased }
    }

    /// The weight of each wing in a smooth edge's child, given the sides of its two faces.
    pub(super) fn wing_weight(&self, face_sides: [usize; 2]) -> f32 {
        let weight = |sides| match self.scheme {
            Scheme::Loop => 0.125,
            _ if self.smooth_triangles && sides == 3 => 0.47,
            _ => 0.25,
        };
        0.5 * (weight(face_sides[0]) + weight(face_sides[1]))
    }
}

/// The weight of each neighbour in the child of a smooth vertex, in Loop's scheme.
pub(super) fn loop_ring_weight(valence: usize) -> f64 {
    let n = valence as f64;
    (0.625 - (0.375 + (TAU / n).cos() / 4.0).powi(2)) / n
}

/// The share of the smooth rule in an edge's child. The rest is the midpoint's.
///
/// As in OpenSubdiv, it is negative when Chaikin's decay takes a half from above 1 straight to 0.
pub(super) fn edge_smoothness(sharpness: f32, halves: &[f32]) -> f32 {
    if halves.iter().all(|&half| half > 0.0) { 0.0 } else { 1.0 - sharpness }
}

pub(super) fn decayed(sharpness: f32) -> f32 {
    if sharpness < INFINITE { (sharpness - 1.0).max(0.0) } else { INFINITE }
}

pub(super) fn is_semi_sharp(sharpness: f32) -> bool {
    0.0 < sharpness && sharpness < INFINITE
}

fn sum_and_count(values: impl Iterator<Item = f32>) -> (f32, f32) {
    values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0))
}
