use crate::harness::{Folder, finish};

const DOUBLE: &str = "run portable.pk scale --exact 24 data=f32.npy factor=2";

fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_loses_no_file() {
    let saved_to_it = cfg!(unix).then_some("--save data=/dev/stdout");
    for unread in ["--print data"].into_iter().chain(saved_to_it) {
        let folder = Folder::new();
        let mut command = folder.command(&format!("{DOUBLE} {unread} --save data=out.npy"));
        finish(command.stdout(closed_pipe()), 0);
        folder.assert_same_array("out.npy", "doubled.npy");
    }
}

#[test]
fn a_closed_pipe_ends_the_benchmarks() {
    let folder = Folder::new();
    let (_, log) = finish(folder.command("bench allocate --log debug").stdout(closed_pipe()), 0);
    assert!(log.contains("discover{") && !log.contains("allocate{"), "{log}");
}

#[test]
fn spans_are_logged_only_on_request() {
    let folder = Folder::new();
    assert_eq!(finish(&mut folder.command(DOUBLE), 0), (String::new(), String::new()));
    let saving = format!("{DOUBLE} --save data=out.npy");
    let (stdout, stderr) = finish(folder.command(&saving).env("POLYKERN_LOG", "trace"), 0);
    assert_eq!(stdout, "");
    for span in
        ["discover{", "compile{", "write{bytes=96}", "launch{kernel=\"scale\"}", "read{bytes=96}"]
    {
        assert!(stderr.contains(span), "{stderr}");
    }
}

#[test]
fn a_closed_pipe_ends_a_stream_of_points() {
    let folder = Folder::new();
    for name in ["-"].into_iter().chain(cfg!(unix).then_some("/dev/stdout")) {
        let line = format!("qrng --dimensions 99 --count 4294967296 -o {name}");
        finish(folder.command(&line).stdout(closed_pipe()), 0);
    }
}

#[cfg(unix)]
#[test]
fn pipes_and_devices_need_no_extension() {
    let folder = Folder::new();
    folder.write("in.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let subdivide = "subdivide in.obj --scheme loop --levels 1 -o /dev/stdout";
    assert!(folder.stdout(subdivide).starts_with("v "));
    folder.stdout("qrng --dimensions 1 --count 1 -o /dev/null");

    let redirected = std::fs::File::create(folder.path("redirected")).unwrap();
    let mut command = folder.command(&format!("{DOUBLE} --save data=/dev/stdout"));
    finish(command.stdout(redirected), 0);
    folder.assert_same_array("redirected", "doubled.npy");
}

#[test]
fn a_mistyped_log_filter_hides_no_warning() {
    let folder = Folder::new();
    for filter in ["warning", "info,debg", "polykern=", "polykern=loud"] {
        folder.refuses(&format!("devices --log {filter}"), 2, "is no level");
    }
    for (filter, warns) in [("polykrn=debug", true), (",", true), ("error", false)] {
        let mut command = folder.command(&format!("{DOUBLE} --device local-rank --log {filter}"));
        // The warning is that no launcher has set a rank.
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().contains("LOCAL") {
                command.env_remove(name);
            }
        }
        let (_, stderr) = finish(&mut command, 0);
        assert_eq!(stderr.contains("taking local rank 0"), warns, "{filter}: {stderr}");
    }
}
