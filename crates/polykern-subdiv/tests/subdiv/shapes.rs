//! OpenSubdiv's own shapes, which are not in the repository.

use std::path::PathBuf;
use std::{env, fs};

use polykern_subdiv::Channel;

use crate::harness::{Kind, Surface, read, scheme_named, subdividers};

#[test]
#[ignore = "needs OpenSubdiv's shapes, in POLYKERN_SUBDIV_DATA"]
fn every_shape_matches() {
    let folder = env::var_os("POLYKERN_SUBDIV_DATA").expect("POLYKERN_SUBDIV_DATA is not set");
    let folder = PathBuf::from(folder);
    let mut count = 0;
    for entry in fs::read_dir(folder.join("expected")).unwrap() {
        let path = entry.unwrap().path();
        let file = path.file_name().unwrap().to_str().unwrap();
        // As in `catmark_cube.l2.obj` and `loop_icosahedron.l2.varying.obj`.
        let [name, level, rest] = file.splitn(3, '.').collect::<Vec<_>>()[..] else {
            panic!("{file}")
        };
        let kind: Kind = if rest == "obj" { Channel::vertex } else { Channel::varying };
        let shape = fs::read_to_string(folder.join(format!("shapes/{name}.obj"))).unwrap();
        let scheme = scheme_named(name.split('_').next().unwrap());
        let (model, level) = (read(&shape, scheme), level[1..].parse().unwrap());
        let expected = Surface::parse(&fs::read_to_string(&path).unwrap());
        for subdivider in subdividers() {
            let label = format!("{file} on {}", subdivider.device());
            Surface::refine(subdivider, &model, level, kind).assert_matches(&expected, &label);

            let saved = Surface::saved(subdivider, &model, scheme, 1);
            let [in_steps, at_once] = [(&saved, 2), (&model, 3)]
                .map(|(model, levels)| Surface::refine(subdivider, model, levels, Channel::vertex));
            in_steps.assert_matches(&at_once, &format!("{label}, saved at level 1"));
        }
        count += 1;
    }
    assert!(count > 0, "{} has no results", folder.display());
    let devices: Vec<_> = subdividers().iter().map(|s| s.device().to_string()).collect();
    eprintln!("{count} results match on {}", devices.join(", "));
}
