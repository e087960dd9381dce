//! Index buffers, and the control face of each primitive.

use polykern::Result;
use polykern_subdiv::{Primitive, Scheme, Topology};

use crate::harness::{assert_refused, mesh, read, subdividers};

#[test]
fn triangles_are_fans_of_the_faces_at_every_level() -> Result<()> {
    for (text, scheme) in [(mesh!("house"), Scheme::CatmullClark), (mesh!("tent"), Scheme::Loop)] {
        let topology = Topology::new(&read(text, scheme).mesh, 4)?;
        for (level, subdivider) in
            (0..=4).flat_map(|level| subdividers().iter().map(move |s| (level, s)))
        {
            let (mut indices, mut parents) = (Vec::new(), Vec::new());
            for (face, parent) in topology.faces(level)?.zip(topology.parent_faces(level)?) {
                for corner in 2..face.len() {
                    indices.extend([face[0], face[corner - 1], face[corner]]);
                    parents.push(parent);
                }
            }
            let queue = subdivider.device().queue();
            assert_eq!(
                queue.download(&subdivider.index_buffer(
                    &topology,
                    level,
                    Primitive::Triangles
                )?)?,
                indices
            );
            assert_eq!(
                queue.download(&subdivider.parent_buffer(
                    &topology,
                    level,
                    Primitive::Triangles
                )?)?,
                parents
            );
        }
    }
    Ok(())
}

#[test]
fn parents_count_the_holes_and_only_quads_are_listed_as_quads() -> Result<()> {
    let topology = Topology::new(&read(mesh!("house"), Scheme::CatmullClark).mesh, 2)?;
    assert_eq!(topology.parent_faces(0)?.collect::<Vec<_>>(), [0, 1, 2, 4, 5, 6, 7]);
    assert_eq!(
        topology.parent_faces(1)?.take(14).collect::<Vec<_>>(),
        [0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 4]
    );
    let subdivider = &subdividers()[0];
    assert_refused(subdivider.index_buffer(&topology, 0, Primitive::Quads), "a face of 5 sides");
    assert_refused(subdivider.parent_buffer(&topology, 0, Primitive::Quads), "a face of 5 sides");
    assert_refused(subdivider.index_buffer(&topology, 3, Primitive::Quads), "there is no level 3");
    let triangles = Topology::new(&read(mesh!("tent"), Scheme::Loop).mesh, 2)?;
    assert_refused(subdivider.index_buffer(&triangles, 2, Primitive::Quads), "a face of 3 sides");
    Ok(())
}
