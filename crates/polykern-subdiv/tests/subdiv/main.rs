//! The library on every device, against OpenSubdiv's results.

mod fields;
mod harness;
mod mesh;
mod non_manifold;
mod obj;
mod random;
mod reference;
mod shapes;
mod stencils;
