//! The library on every device, against OpenSubdiv's results.

mod against_opensubdiv;
mod compare;
mod fields;
mod harness;
mod indices;
mod limit;
mod mesh;
mod non_manifold;
mod obj;
#[path = "../opensubdiv/mod.rs"]
mod opensubdiv;
mod random;
mod reference;
mod shapes;
mod stencils;
mod stored;
mod surface;
