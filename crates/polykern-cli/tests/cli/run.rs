use polykern::Language;

use crate::harness::{Folder, devices, finish, native};

const SAXPY: &str = "run portable.pk saxpy --cover 3 y=zeros:3 x=1,2,3 a=2 n=3 --print y";

/// Runs a kernel of `portable.pk` on every device.
#[track_caller]
fn check(arguments: &str, expected: &str) {
    let folder = Folder::new();
    for (id, _) in devices() {
        let printed = folder.stdout(&format!("run portable.pk {arguments} --device {id}"));
        assert_eq!(printed.trim_end(), expected, "{arguments} on {id}");
    }
}

#[test]
fn values_take_their_types_from_the_signature() {
    check("saxpy --cover 3 y=zeros:3 x=1,2,3 a=2 n=3 --print y", "y = [2, 4, 6]");
    check("saxpy n=1 a=-0.5 --print y x=3 --cover 1 y=[1] --print x", "y = [-0.5]\nx = [3]");
    check("scale --exact 2 1=1e30,nan 2=2 --print 1", "1 = [2e30, NaN]");
    check(
        "widen --exact 1 out=zeros:4 tiny=-128 small=0xffff medium=-1 large=9007199254740993 \
         --print out",
        "out = [-128, 65535, -1, 9007199254740993]",
    );
    check("lanes --exact 1 out=zeros:1 value=1,-2,3,-4 --print out", "out = [1, -2, 3, -4]");
    check("is_null --exact 1 out=7 optional=null --print out", "out = [1]");
    check("is_null --exact 1 out=7 optional=0 --print out", "out = [0]");
    check("scale --exact 0 data=zeros:0 factor=2 --print data", "data = []");
    check(
        "reverse --groups 1 --group-size 3 data=1,2,3 scratch=local:3 --print data",
        "data = [3, 2, 1]",
    );
}

#[test]
fn grids_have_up_to_three_dimensions() {
    for (grid, expected) in [
        ("--cover 5 --group-size 4", "out = [8, 1, 1]"),
        ("--cover 5,3 --group-size 4", "out = [8, 3, 1]"),
        ("--exact 5,3,2", "out = [5, 3, 2]"),
        ("--groups 3,2 --group-size 2,2,2", "out = [6, 4, 2]"),
    ] {
        check(&format!("extents {grid} out=zeros:3 --print out"), expected);
    }
}

#[test]
fn native_files_run_on_their_own_backend() {
    let folder = Folder::new();
    for (id, language) in devices() {
        let file = native("native", language);
        let run = |rest: &str| folder.stdout(&format!("run {file} {rest} --device {id}"));
        run("translate --exact 2 points=points.npy by=10,20,30 --save points=out.npy");
        folder.assert_same_array("out.npy", "points_moved.npy");
        let printed = run("widen_half --exact 2 out=zeros:2 in=0.1,65504 --print out");
        assert_eq!(printed, "out = [0.099975586, 65504]\n");
        let rows_of_four = format!("run {file} translate --exact 1 points=f32.npy by=1,2,3");
        folder.refuses(&format!("{rows_of_four} --device {id}"), 1, "3 numbers for each vector");

        if language == Language::Cuda {
            assert_eq!(run("narrow --exact 1 out=zeros:1 value=1.5 --print out"), "out = [1.5]\n");
            let printed = run("ns::reverse<short> --instantiate ns::reverse<short> --groups 1 \
                 --group-size 3 --local-memory 12 data=1,2,3 --print data");
            assert_eq!(printed, "data = [3, 2, 1]\n");
        }
    }
}

#[test]
fn all_runs_where_the_language_does_and_names_the_rest() {
    let folder = Folder::new();
    for wanted in [Language::Cuda, Language::OpenCl] {
        let line = format!(
            "run {} translate --exact 1 points=1,2,3 by=1,1,1 --print points --device all",
            native("native", wanted)
        );
        let can_run = devices().iter().any(|(_, language)| *language == wanted);
        let (stdout, stderr) = finish(&mut folder.command(&line), if can_run { 0 } else { 1 });
        assert_eq!(stdout.starts_with("points = [2, 3, 4]\nran on "), can_run, "{stdout}");
        for (id, language) in devices() {
            assert_eq!(stdout.contains(&id), language == wanted, "{stdout}");
            assert_eq!(stderr.contains(&format!("skipped: {id}")), language != wanted, "{stderr}");
        }
    }
}

#[test]
fn all_prints_the_largest_difference() {
    let folder = Folder::new();
    let mut command = folder.command(&format!("{SAXPY} --device all"));
    // Asks PoCL for a second device, for machines that have nothing else.
    let (stdout, _) = finish(command.env("POCL_DEVICES", "pthread basic"), 0);
    assert!(stdout.starts_with("y = [2, 4, 6]\nran on "), "{stdout}");
    let ending =
        if stdout.contains("alone") { "difference\n" } else { "y: largest difference 0\n" };
    assert!(stdout.ends_with(ending), "{stdout}");
}

#[test]
fn the_flag_overrides_the_environment() {
    let folder = Folder::new();
    let (_, stderr) = finish(folder.command(SAXPY).env("POLYKERN_DEVICE", "abacus"), 1);
    assert!(stderr.contains("abacus"), "{stderr}");
    let line = format!("{SAXPY} --device {}", devices()[0].0);
    finish(folder.command(&line).env("POLYKERN_DEVICE", "abacus"), 0);
}

#[test]
fn what_does_not_fit_the_kernel_is_refused_by_name() {
    let folder = Folder::new();
    for (arguments, expected) in [
        ("saxpy y=1 x=1", "kernel `saxpy` needs a value for `a`, `n`\n  saxpy(y: *mut f32, "),
        ("scale data=1 facter=2", "no parameter `facter`; did you mean `factor`?"),
        ("scale data=1 factor=2 2=2", "argument 2 `factor`: given both by name and by position"),
        ("scale data=1 factor=2 --print date", "no parameter `date`"),
        ("scale data=1 factor=2 --print factor", "`factor` is no buffer"),
        ("scale data=1 factor=1,2", "argument 2 `factor`: expected one f32, got 2"),
        ("scale data=1 factor=1e39", "1e39 is out of range for f32"),
        ("scale data=1 factor=zeros:1", "argument 2 `factor`: expected a number"),
        ("scale data=local:1 factor=1", "argument 1 `data`: expected a list"),
        ("scale data=zeros:9999999999,9999999999 factor=1", "do not fit in any memory"),
        ("scale data=zeros:99999999999999 factor=1", "argument 1 `data`"),
        ("saxpy y=1 x=1 a=1 n=-1", "argument 4 `n`: -1 is out of range for u32"),
        ("saxpy y=1 x=1 a=1 n=1.5", "expected an integer (u32), got `1.5`"),
        ("lanes out=zeros:1 value=1,2,3", "expected 4 numbers for each vector, got 3"),
        ("reverse data=1 scratch=1", "expected local:COUNT"),
        ("grow bodies=zeros:1 by=1,2", "give a .npy file"),
        ("saxpi", "saxpy"),
    ] {
        for (id, _) in devices() {
            let line = format!("run portable.pk {arguments} --exact 1 --device {id}");
            folder.refuses(&line, 1, expected);
        }
    }
}

#[test]
fn a_malformed_command_line_exits_with_2() {
    let folder = Folder::new();
    for (arguments, expected) in [
        ("data=1", "--cover"),
        ("--cover 1 --exact 1", "cannot be used with"),
        ("--groups 1", "--group-size"),
        ("--cover 1,2,3,4", "at most three dimensions"),
        ("--cover 1 data", "expected a name, `=` and a value"),
        ("--cover 1 data=", "the value after `=` is missing"),
        ("--cover 1 data=x.csv", "`x.csv` is no number"),
        ("--cover 1 data=zeros:-1", "`-1` is no count"),
        ("--cover 1 data=1 data=2", "`data` is given more than once"),
        ("--cover 1 --save a=o.npy --save b=o.npy", "o.npy is saved to more than once"),
        ("--cover 1 --save data=portable.pk", "`portable.pk` does not end in .npy"),
        ("--cover 1 --save data=-", "`-` does not end in .npy"),
    ] {
        folder.refuses(&format!("run portable.pk scale {arguments}"), 2, expected);
    }
}

#[test]
fn advice_is_in_the_words_of_the_command_line() {
    let folder = Folder::new();
    for (id, language) in devices() {
        let line = format!("run portable.pk scale data=zeros:7 factor=1 --exact 7 --device {id}");
        folder.refuses(&format!("{line} --group-size 2"), 1, "; use --cover");
        if language == Language::OpenCl {
            folder.refuses(&format!("{line} --local-memory 8"), 1, "pass local:COUNT");
        }
    }
}

#[test]
fn a_kernel_prints_on_the_host() {
    let folder = Folder::new();
    let text = r#"kernel void say(float x) {
        int id = get_global_id(0);
        if (id != 1) printf("%s %d: %5.2f %v2hlx\n", "item", id, x * id, (uint2)(255, id));
    }"#;
    folder.write("say.cl", text);
    let printed = folder.stdout("run say.cl say --exact 3 x=1.5 --device host");
    assert_eq!(printed, "item 0:  0.00 ff,0\nitem 2:  3.00 ff,2\n");
}
