//! No command loses a file, or anything that belongs to one.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use crate::harness::{Folder, finish};

const MESH: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
const SUBDIVIDE: &str = "subdivide in.obj --scheme loop --levels 1";
const SAXPY: &str = "run portable.pk saxpy --cover 3 y=zeros:3 x=1,2,3 a=2 n=3";
const POINTS: &str = "qrng --dimensions 1 --count 1";

/// A folder with a mesh and a project.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("in.obj", MESH);
    folder.write("k.pk", "KERNEL void k(int x) {}");
    let kernel = "name = 'k'\nsources = ['k.pk']\nargs = ['x: i32']";
    folder.write("kernels.toml", format!("version = 1\n[[kernel]]\n{kernel}"));
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(folder.path(name)).unwrap()).into_owned()
}

fn count_files(folder: &Folder) -> usize {
    fs::read_dir(folder.path("")).unwrap().count()
}

#[test]
fn an_input_is_no_output_by_any_name() {
    let folder = folder();
    symlink("in.obj", folder.path("soft.obj")).unwrap();
    fs::hard_link(folder.path("in.obj"), folder.path("hard.obj")).unwrap();
    for name in ["in.obj", "./in.obj", "soft.obj", "hard.obj"] {
        folder.refuses(&format!("{SUBDIVIDE} -o {name}"), 1, "is the control mesh");
    }
    let appended = File::options().append(true).open(folder.path("in.obj")).unwrap();
    finish(folder.command(&format!("{SUBDIVIDE} -o /dev/stdout")).stdout(appended), 1);
    assert_eq!(text(&folder, "in.obj"), MESH);

    symlink("portable.pk", folder.path("source.npy")).unwrap();
    folder.refuses(&format!("{SAXPY} --save y=source.npy"), 1, "is the kernel's source");
    fs::hard_link(folder.path("k.pk"), folder.path("k.cl")).unwrap();
    folder.refuses("emit kernels.toml -o .", 1, "k.cl is one of the project's sources");
}

#[test]
fn a_read_only_file_is_refused_before_any_work() {
    let folder = folder();
    // Work would fail for want of the device or the target.
    for (line, name) in [
        (format!("{SUBDIVIDE} --device none -o old.obj"), "old.obj"),
        (format!("{SAXPY} --device none --save x=new.npy --save y=old.npy"), "old.npy"),
        (format!("{POINTS} --device none -o old.csv"), "old.csv"),
        ("compile kernels.toml --target none".into(), "kernels.pkb"),
        ("emit kernels.toml -o .".into(), "k.hip"),
    ] {
        folder.write(name, "old");
        fs::set_permissions(folder.path(name), Permissions::from_mode(0o464)).unwrap();
        let before = count_files(&folder);
        folder.refuses(&line, 1, &format!("{name}: the file is read-only"));
        assert_eq!((&*text(&folder, name), count_files(&folder)), ("old", before), "{line}");
    }
}

#[test]
fn a_file_keeps_its_owner_group_mode_and_attributes() {
    let folder = folder();
    let path = folder.path("x.csv");
    folder.write("x.csv", "old");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    // Only root can give a file away, and not every file system has attributes.
    if fs::metadata(&path).unwrap().uid() == 0 {
        chown(&path, Some(1234), Some(5678)).unwrap();
    }
    let _ = xattr::set(&path, "user.origin", b"survey");
    let belongings = || {
        let file = fs::metadata(&path).unwrap();
        (file.uid(), file.gid(), file.mode(), xattr::get(&path, "user.origin").ok())
    };
    let before = belongings();
    folder.stdout(&format!("{POINTS} --first 1 -o x.csv"));
    assert_eq!((&*text(&folder, "x.csv"), belongings()), ("0.5\n", before));
}

#[test]
fn two_saves_cannot_reach_one_file() {
    let folder = folder();
    folder.write("sub/old.npy", "old");
    symlink("sub", folder.path("alias")).unwrap();
    symlink("new.npy", folder.path("dangling.npy")).unwrap();
    fs::hard_link(folder.path("sub/old.npy"), folder.path("hard.npy")).unwrap();
    for [first, second] in [
        ["new.npy", "./new.npy"],
        ["new.npy", "sub/../new.npy"],
        ["new.npy", "dangling.npy"],
        ["sub/new.npy", "alias/new.npy"],
        ["sub/old.npy", "hard.npy"],
        ["/dev/stdout", "/dev/fd/1"],
    ] {
        let expected = format!("{second} is saved to more than once, first as {first}");
        folder.refuses(&format!("{SAXPY} --save x={first} --save y={second}"), 2, &expected);
    }
}

#[test]
fn a_save_that_fails_leaves_the_others_as_they_were() {
    let folder = folder();
    folder.write("x.npy", "old");
    fs::create_dir(folder.path("folder.npy")).unwrap();
    let before = count_files(&folder);
    // The last fails only when it is written.
    let full = cfg!(target_os = "linux").then_some("/dev/full");
    for second in ["absent/y.npy", "folder.npy", "y.npy/", "x.npy/y.npy"].into_iter().chain(full) {
        let line = format!("{SAXPY} --save x=x.npy --save y={second}");
        folder.refuses(&line, 1, &format!("cannot write {second}"));
        assert_eq!((&*text(&folder, "x.npy"), count_files(&folder)), ("old", before), "{second}");
    }
}

#[test]
fn redirected_stdout_goes_on_where_the_command_stopped() {
    let folder = folder();
    symlink("/dev/stdout", folder.path("link.obj")).unwrap();
    let mesh = folder.stdout(&format!("{SUBDIVIDE} -o /dev/stdout"));
    for name in ["/dev/stdout", "/dev/fd/1", "link.obj"] {
        let mut shell = File::create(folder.path("log")).unwrap();
        shell.write_all(b"before\n").unwrap();
        let mut command = folder.command(&format!("{SUBDIVIDE} -o {name}"));
        finish(command.stdout(shell.try_clone().unwrap()), 0);
        shell.write_all(b"after\n").unwrap();
        assert_eq!(text(&folder, "log"), format!("before\n{mesh}after\n"), "{name}");
    }
}

#[test]
fn printing_and_saving_share_redirected_stdout() {
    let folder = folder();
    folder.stdout(&format!("{SAXPY} --save y=y.npy"));
    let mut command = folder.command(&format!("{SAXPY} --print y --save y=/dev/stdout"));
    finish(command.stdout(File::create(folder.path("log")).unwrap()), 0);
    assert_eq!(text(&folder, "log"), format!("y = [2, 4, 6]\n{}", text(&folder, "y.npy")));
}
