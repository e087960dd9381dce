//! The application on every device, against the same sums on the host.

use particles::{GRAVITY, KernelId, Kernels, Particle, Simulation};
use polykern::{Capability, Device, ErrorKind, Grid, Language, Local, Result};

const COUNT: u32 = 1000;
const DT: f32 = 0.01;

fn advance_on_host(particle: &mut Particle, drag: f32, bounce: f32) {
    let Particle { position, velocity } = particle;
    for axis in 0..2 {
        velocity[axis] = velocity[axis] * (1.0 - drag * DT) + GRAVITY[axis] * DT;
        position[axis] += velocity[axis] * DT;
    }
    if position[1] < 0.0 {
        position[1] = 0.0;
        velocity[1] *= -bounce;
    }
}

fn check_motion(device: &Device, kernels: &Kernels, bounce: f32) -> Result<()> {
    let simulation = Simulation::new(kernels, &device.queue(), COUNT)?;
    let mut expected = simulation.particles()?;
    for _ in 0..200 {
        simulation.step(DT)?;
        expected.iter_mut().for_each(|particle| advance_on_host(particle, 0.0, bounce));
    }
    assert_eq!(simulation.particles()?, expected, "{device}");

    let speeds = expected.iter().flat_map(|particle| particle.velocity);
    let energy: f64 = speeds.map(|speed| 0.5 * f64::from(speed).powi(2)).sum();
    assert!((f64::from(simulation.energy()?) / energy - 1.0).abs() < 1e-5, "{device}");
    Ok(())
}

#[test]
fn a_deterministic_kernel_gives_the_hosts_numbers() -> Result<()> {
    for device in Device::all()? {
        assert!(device.info().has(Capability::Deterministic), "{device}");
        check_motion(&device, &Kernels::new(&device)?, 0.5)?;
    }
    Ok(())
}

#[test]
fn parameters_can_be_set_at_run_time() -> Result<()> {
    for device in Device::all()? {
        let kernels = Kernels::with_params(&device, |params| {
            params.group = 16;
            params.advance_bounce = "0.75f".into();
        })?;
        check_motion(&device, &kernels, 0.75)?;
        assert_eq!(
            kernels.kernel(KernelId::Energies)?.info().required_group_size,
            Some([16, 1, 1])
        );

        let error = Kernels::with_params(&device, |params| params.group = 0).unwrap_err();
        assert!(error.to_string().contains("kernel `energies`: a launch bound must be"), "{error}");
    }
    Ok(())
}

#[test]
fn an_optional_buffer_arrives() -> Result<()> {
    for device in Device::all()? {
        let (kernels, queue) = (Kernels::new(&device)?, device.queue());
        let mut particle = Particle { position: [1.0, 2.0], velocity: [3.0, 4.0] };
        let (particles, drag) = (queue.upload(&[particle])?, queue.upload(&[7.0])?);
        // SAFETY: both buffers hold the one element that the kernel touches.
        unsafe {
            kernels.advance(&queue, Grid::cover(1), &particles, Some(&drag), GRAVITY, DT, 1)
        }?;
        advance_on_host(&mut particle, 7.0, 0.5);
        assert_eq!(queue.download(&particles)?, [particle], "{device}");
    }
    Ok(())
}

#[test]
fn one_function_gives_a_kernel_for_each_type() -> Result<()> {
    for device in Device::all()? {
        let (kernels, queue) = (Kernels::new(&device)?, device.queue());
        let (floats, integers) = (queue.upload(&[1.5, 2.0])?, queue.upload(&[3, -4])?);
        // SAFETY: each buffer holds the two elements that its kernel touches.
        unsafe {
            kernels.scale_f32(&queue, Grid::cover(2), &floats, 0.5, 2)?;
            kernels.scale_i32(&queue, Grid::cover(2), &integers, 3, 2)?;
        }
        assert_eq!(queue.download(&floats)?, [0.75, 1.0]);
        assert_eq!(queue.download(&integers)?, [9, -12]);

        let is_cuda = device.info().takes(Language::Cuda);
        let entry = if is_cuda { "particles::scale<int>" } else { "scale" };
        assert_eq!(kernels.kernel(KernelId::ScaleI32)?.name(), entry);
    }
    Ok(())
}

#[test]
fn a_cuda_kernel_runs_there_and_is_unsupported_elsewhere() -> Result<()> {
    for device in Device::all()? {
        let (kernels, queue) = (Kernels::new(&device)?, device.queue());
        let at = |height| Particle { position: [0.0, height], velocity: [0.0; 2] };
        let (particles, total) = (queue.upload(&[1.0, 0.0, 2.0].map(at))?, queue.zeros(1)?);
        // SAFETY: the kernel reads three particles and adds to one total.
        let launch =
            unsafe { kernels.count_airborne(&queue, Grid::cover(3), &total, &particles, 3) };
        if device.info().takes(Language::Cuda) {
            launch?;
            assert_eq!(queue.download(&total)?, [2]);
        } else {
            assert_eq!(launch.unwrap_err().kind(), ErrorKind::Unsupported);
        }
    }
    Ok(())
}

#[test]
fn ids_follow_the_manifest() -> Result<()> {
    let names = ["advance", "energies", "scale_f32", "scale_i32", "count_airborne"];
    assert_eq!(KernelId::ALL.iter().map(|id| id.name()).collect::<Vec<_>>(), names);
    assert_eq!(KernelId::from_name("scale_f32").map(KernelId::index), Some(2));
    assert_eq!(KernelId::from_name("scale"), None);
    assert_eq!(Kernels::new(&Device::best()?)?.registry().names(), names);
    Ok(())
}

#[test]
fn a_launcher_records_a_graph() -> Result<()> {
    for device in Device::all()? {
        let (kernels, queue) = (Kernels::new(&device)?, device.queue());
        let values = queue.upload(&[1, -2])?;
        let mut recorder = device.recorder();
        // SAFETY: the buffer holds the two elements that the kernel touches.
        unsafe { kernels.scale_i32(&mut recorder, Grid::cover(2), &values, 3, 2) }?;
        let graph = recorder.finish()?;
        assert_eq!(queue.download(&values)?, [1, -2], "{device}");
        (0..3).try_for_each(|_| queue.replay(&graph))?;
        assert_eq!(queue.download(&values)?, [27, -54], "{device}");
    }
    Ok(())
}

#[test]
fn threads_share_kernels_from_their_first_use() -> Result<()> {
    for device in Device::all()? {
        let kernels = Kernels::new(&device)?;
        let cube = |factor: i32| {
            let queue = device.new_queue()?;
            let value = queue.upload(&[1])?;
            for _ in 0..3 {
                // SAFETY: the buffer holds the one element that the kernel touches.
                unsafe { kernels.scale_i32(&queue, Grid::cover(1), &value, factor, 1) }?;
            }
            Ok(queue.download(&value)?[0])
        };
        let cubes: Result<Vec<_>> = std::thread::scope(|scope| {
            let threads = [1, 2, 3, 4, 5, 6, 7, 8].map(|factor| scope.spawn(move || cube(factor)));
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(cubes?, [1, 8, 27, 64, 125, 216, 343, 512], "{device}");
    }
    Ok(())
}

#[test]
fn a_parameter_is_tuned_and_its_winner_found_again() -> Result<()> {
    for device in Device::all()? {
        let (kernels, queue) = (Kernels::new(&device)?, device.queue());
        let particles = queue.filled(64, Particle { position: [0.0; 2], velocity: [3.0, 4.0] })?;
        let (sums, folder) = (queue.zeros::<f32>(4)?, tempfile::tempdir().unwrap());
        let tuner = |kernels: &Kernels| -> Result<_> {
            // The kernel's sum is wrong unless the size is a power of two.
            let tuner = kernels.registry().tuner("energies")?.define("GROUP", [24, 16]);
            Ok(tuner.check(&sums, |sums| sums.iter().sum::<f32>() == 800.0).store(&folder))
        };
        let tuned = tuner(&kernels)?.tune(|candidate, config| {
            let scratch = Local::new(config["GROUP"]);
            // SAFETY: there is a sum for each group, and a place in the scratch for each of its items.
            unsafe { kernels.energies(candidate, Grid::cover(64), &sums, &particles, scratch, 64) }
        })?;
        let passed = Vec::from_iter(tuned.trials().iter().map(|trial| trial.outcome.is_ok()));
        assert_eq!(passed, [false, true], "{tuned}");

        let adopted = Kernels::with_params(&device, |params| params.group = 16)?;
        assert_eq!(tuner(&adopted)?.stored()?.unwrap().config(), tuned.config());
        let misspelt = kernels.registry().tuner("energies")?.define("GRUOP", [1]).stored();
        assert_eq!(misspelt.unwrap_err().kind(), ErrorKind::NotFound);
    }
    Ok(())
}

#[test]
fn no_particles_have_no_energy() -> Result<()> {
    for device in Device::all()? {
        let kernels = Kernels::new(&device)?;
        kernels.registry().compile_all(|_| {})?;
        let simulation = Simulation::new(&kernels, &device.queue(), 0)?;
        simulation.step(DT)?;
        assert_eq!(simulation.energy()?, 0.0);
    }
    Ok(())
}
