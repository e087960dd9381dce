//! The pages other than the README and the guide.

use polykern::tune::Config;
use polykern::{Device, Grid, ImageLayout, Sampler, Source, Tuner, args};
use polykern_subdiv::{
    Channel, Edit, EditPath, Field, Mesh, Operation, Scheme, Stencils, Subdivider, Topology,
};

#[test]
fn images() {
    crate::run(|| {
        let device = Device::best()?;
        let queue = device.queue();
        let source = Source::portable("resize.pk", include_str!("../kernels/resize.pk"));
        let resize = device.compile(&source)?.kernel("resize")?;
        let pixels = vec![[255u8, 0, 255, 0]; 640 * 480];

        // The manual:
        let photo = queue.upload_image(ImageLayout::new([640, 480]).normalized(), &pixels)?; // Image2d<[u8; 4]>
        let small = queue.filled_image(ImageLayout::new([64, 48]).normalized(), [0u8; 4])?;
        let sampler = Sampler::linear().normalized();
        // SAFETY: the grid has the target's extent, and the sampler guards the reads.
        unsafe { queue.launch(&resize, Grid::exact(small.extent()), args![&small, &photo, sampler]) }?;
        let thumbnail: Vec<[u8; 4]> = queue.download_image(&small)?;
        // End.

        assert_eq!(thumbnail, [[255, 0, 255, 0]; 64 * 48]);
        Ok(())
    });
}

polykern::include_kernels!();

#[test]
fn kernel_projects() {
    crate::run(|| {
        let device = Device::best()?;
        let queue = device.queue();
        let (x, y) = (queue.upload(&[1.0f32, 2.0, 3.0])?, queue.zeros(3)?);

        // The manual:
        let kernels = Kernels::new(&device)?;
        // SAFETY: the kernel touches only the first `n` elements of `x` and `y`.
        unsafe { kernels.saxpy(&queue, Grid::cover(3), &y, &x, 2.0, 3) }?;

        let kernels = Kernels::with_params(&device, |params| params.tile = 32)?;
        // End.

        assert_eq!(queue.download(&y)?, [2.0, 4.0, 6.0]);
        assert_eq!(kernels.params().tile, 32);
        Ok(())
    });
}

#[test]
fn profiling() {
    crate::run(|| {
        let device = Device::best()?;
        let run = |device: &Device| device.queue().upload(&[1u8; 100]).map(drop);

        // The manual:
        let profiler = device.profiler()?;
        run(&device)?;
        let profile = profiler.finish()?;

        println!("{profile}");
        profile.save_trace("run.json")?;
        // End.

        assert!(std::fs::read_to_string("run.json").unwrap().contains("[upload]"));
        Ok(())
    });
}

#[test]
fn quasirandom_numbers() {
    crate::run(|| {
        // The manual:
        use polykern::Device;
        use polykern_qrng::{Generator, Sequence};

        let queue = Device::best()?.queue();
        let generator = Generator::new(queue.device(), &Sequence::sobol(16)?.scrambled(42));
        let paths = queue.zeros::<f32>(16 * 1024)?;
        generator.normal(&queue, 0..1024, &paths)?;
        // End.

        // In each dimension, the first 2^10 Sobol points have one in each 1/1024 of the unit interval.
        for dimension in queue.download(&paths)?.chunks(1024) {
            assert_eq!(dimension.iter().filter(|value| **value < 0.0).count(), 512);
        }

        let source = Source::portable("count_hits.pk", include_str!("../kernels/count_hits.pk"));
        let module = queue.device().compile(&source.header("qrng.h", polykern_qrng::HEADER))?;
        let (hits, table) = (queue.zeros::<u32>(1)?, generator.table()?);
        // SAFETY: the table has both dimensions.
        unsafe { queue.launch(&module.kernel("count_hits")?, Grid::exact(4096), args![&hits, &table]) }?;
        let pi = f64::from(queue.download(&hits)?[0]) / 1024.0;
        assert!((pi - std::f64::consts::PI).abs() < 0.02, "{pi}");
        Ok(())
    });
}

/// A cube's corners, all in one place, where subdivision must leave them.
const CUBE_POINTS: [[f32; 3]; 8] = [[1.0, 2.0, 4.0]; 8];
const CUBE_FACES: [[u32; 4]; 6] =
    [[0, 1, 3, 2], [2, 3, 5, 4], [4, 5, 7, 6], [6, 7, 1, 0], [1, 7, 5, 3], [6, 0, 2, 4]];

fn is_near(values: &[f32], expected: &[f32]) -> bool {
    values.len() == expected.len() && values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5)
}

#[test]
fn subdivision() {
    crate::run(|| {
        let device = Device::best()?;
        let queue = device.queue();
        let (points, faces) = (CUBE_POINTS, CUBE_FACES);

        // The manual:
        let mut mesh = Mesh::new(Scheme::CatmullClark, points.len());
        for face in &faces {
            mesh.add_face(face)?;
        }
        mesh.set_crease(0, 1, 2.5)?;
        let topology = Topology::new(&mesh, 4)?;

        let control = queue.zeros::<f32>(3 * points.len())?;
        let refined = queue.zeros::<f32>(3 * topology.vertex_count(4)?)?;
        let positions = Channel::vertex(Field::packed(&control, 3)?, Field::packed(&refined, 3)?);
        let evaluator = Subdivider::new(&device)?.refiner(&topology)?.evaluator(&[positions])?;

        // Each frame:
        queue.write(&control, points.as_flattened())?;
        evaluator.start(&queue)?; // or `run`, which also waits
        // End.

        assert!(is_near(&queue.download(&refined)?, &points[0].repeat(6 * 256 + 2)));

        let (sizes, indices, weights) = ([1; 101], [7; 101], [0.5; 101]);
        let offsets = Vec::from_iter(0..101);

        // The manual:
        let stencils = Stencils::new(&sizes, &offsets, &indices, &weights)?;
        let table = Subdivider::new(&device)?.stencil_table(stencils)?;
        let limit = queue.zeros::<f32>(3 * table.len())?;
        table.apply(&queue, &Field::packed(&control, 3)?, &Field::packed(&limit, 3)?, 100..table.len())?;
        // End.

        assert_eq!(queue.download(&limit)?[297..], [0.0, 0.0, 0.0, 0.5, 1.0, 2.0]);
        Ok(())
    });
}

#[test]
fn subdivision_with_edits_and_colours() {
    crate::run(|| {
        let device = Device::best()?;
        let queue = device.queue();
        let mut mesh = Mesh::new(Scheme::CatmullClark, 8);
        CUBE_FACES.iter().try_for_each(|face| mesh.add_face(face).map(drop))?;

        // The manual:
        // Raises corner 0 of child 1 of face 4 by 0.5 in component 2, at level 1.
        mesh.add_edit(Edit::value(EditPath::new(4, &[1], 0), Operation::Add, 2, &[0.5]))?;
        // End.

        let refiner = Subdivider::new(&device)?.refiner(&Topology::new(&mesh, 1)?)?;
        let control = queue.upload(&CUBE_POINTS.as_flattened().repeat(2))?;
        let refined = queue.zeros::<f32>(6 * 26)?;

        // The manual:
        // x y z r g b, interleaved
        let positions = Channel::vertex(Field::new(&control, 0, 3, 6)?, Field::new(&refined, 0, 3, 6)?);
        let colours = Channel::varying(Field::new(&control, 3, 3, 6)?, Field::new(&refined, 3, 3, 6)?);
        let evaluator = refiner.evaluator(&[positions, colours])?;
        // End.

        evaluator.run(&queue)?;
        let refined = queue.download(&refined)?;
        let count = |expected| refined.chunks(6).filter(|vertex| is_near(vertex, expected)).count();
        assert_eq!(count(&[1.0, 2.0, 4.5, 1.0, 2.0, 4.0]), 1);
        assert_eq!(count(&[1.0, 2.0, 4.0, 1.0, 2.0, 4.0]), 25);
        Ok(())
    });
}

#[test]
fn tuning() {
    crate::run(|| {
        let device = Device::best()?;
        let queue = device.queue();
        // A stored winner would spare it the search.
        device.set_cache(None);
        let text = "KERNEL void blur(GLOBAL float* output, GLOBAL const float* input) {
            uint y = get_global_id(1), first = get_global_id(0) * WORK;
            for (uint x = first; x < first + WORK && x < 64 && y < 16; x++)
                output[y * 64 + x] = (input[y * 64 + x] + input[y * 64 + (x ^ 1)]) / 2;
        }";
        let (source, width, height) = (Source::portable("blur.pk", text), 64usize, 16);
        let input = queue.upload(&Vec::from_iter((0..64 * 16).map(|at| at as f32)))?;
        let output = queue.zeros::<f32>(64 * 16)?;
        let blurred_on_the_host = Vec::from_iter((0..64 * 16).map(|at| (at & !1) as f32 + 0.5));

        // The manual:
        let grid = |config: &Config| Grid::cover([width.div_ceil(config["WORK"]), height]);

        let tuned = Tuner::new(&device, &source, "blur")
            .define("WORK", [1, 2, 4, 8])
            .group_sizes([[16, 16], [32, 8], [64, 4]])
            .require(|config| config["WORK"] * config.group_size().unwrap()[0] <= 256)
            .problem_size([width, height])
            .expect(&output, &blurred_on_the_host)
            .tolerance(1e-6, 0.0)
            .on_trial(|progress| eprintln!("{progress}"))
            // SAFETY: the kernel stays inside both buffers in every configuration.
            .tune(|candidate, config| unsafe { candidate.launch(grid(config), args![&output, &input]) })?;

        // SAFETY: as above. The tuned kernel brings its group size with it.
        unsafe { queue.launch(tuned.kernel(), grid(tuned.config()), args![&output, &input]) }?;
        // End.

        assert_eq!(queue.download(&output)?, blurred_on_the_host);
        Ok(())
    });
}
