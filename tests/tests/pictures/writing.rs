//! `--output`: it is checked before the work, and is written whole or not at all.

use crate::{Folder, encoded, shades};
use image::ImageFormat;
use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::{Command, Stdio},
};
use tests::{Ended, Machine};

#[test]
fn a_bad_path_is_refused_before_the_work() {
    let content = encoded(&shades(3, 3).to_rgb8().into(), ImageFormat::Png);
    let folder = Folder::with("in.png", &content);
    symlink("in.png", folder.path("link.png")).unwrap();
    symlink("in.png", folder.path("link.gif")).unwrap();
    for (line, why) in [
        ("boxFilter --input=none.png", "No such file"),
        ("boxFilter --input=.", "it is not a regular file"),
        ("boxFilter --input=in.png --output=./in.png", "the same file as --input"),
        ("boxFilter --input=in.png --output=link.png", "the same file as --input"),
        ("volumeRender --volume=in.png --output=link.png", "the same file as --volume"),
        ("Mandelbrot --file=in.png --output=in.png", "the same file as --file"),
        ("simpleTexture --reference=link.png --output=in.png", "the same file as --reference"),
        ("nbody --tipsy=in.png --output=link.gif", "the same file as --tipsy"),
        ("Mandelbrot --output=none/out.png", "the folder \"none\" does not exist"),
        ("nbody --output=none/out.gif", "the folder \"none\" does not exist"),
        ("Mandelbrot --width=65536 --height=1 --output=out.bmp", "holds 65535 pixels a side"),
        ("volumeRender --width=1 --height=65536 --output=out.jpg", "holds 65535 pixels a side"),
        ("boxFilter --width=65536 --output=out.jpg", "holds 65535 pixels a side"),
        ("volumeRender --output=out.tiff", "it must end in .png"),
        ("volumeRender --volume=in.png --size=9", "9 x 9 x 9 voxels take 729"),
        ("nbody --output=out.png", "it must end in .gif"),
    ] {
        assert!(!folder.run(line).exits(1).complains(why).stdout.contains("Compared"));
    }
    assert_eq!((folder.names().len(), fs::read(folder.path("in.png")).unwrap()), (3, content));
}

#[test]
fn the_longest_side_that_is_written_can_be_read_back() {
    let row =
        |width: usize| [format!("P5 {width} 1 255\n").into_bytes(), vec![128; width]].concat();
    for output in ["out.bmp", "out.jpg"] {
        let line = format!("SobelFilter --quick --input=in --output={output}");
        let ended = Folder::with("in", &row(65536)).run(&line).exits(1).complains("use .png");
        assert!(!ended.stdout.contains("Picture"));
        let folder = Folder::with("in", &row(65535));
        folder.run(&line).exits(0);
        folder.run(&format!("SobelFilter --quick --input={output}")).exits(0).prints("65535 x 1");
    }
}

#[test]
fn a_signal_while_writing_leaves_nothing() {
    let (folder, machine) = (Folder::with("old.gif", b"precious"), Machine::bare());
    let mut command = machine.command("nbody --quick --numbodies=32 --i=100 --output=old.gif");
    let mut sample = command.current_dir(&folder.0).stdout(Stdio::null()).spawn().unwrap();
    let (id, place) = (sample.id(), folder.0.path().canonicalize().unwrap());
    let is_writing = || {
        let mut files = fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
        files.any(|it| {
            it.path().read_link().is_ok_and(|file| file.starts_with(&place))
                && it.path().metadata().is_ok_and(|file| file.len() > 0)
        })
    };
    while sample.try_wait().unwrap().is_none() {
        if is_writing() {
            Ended::of(Command::new("sh").args(["-c", &format!("kill {id}")])).exits(0);
            break;
        }
    }
    // On a busy machine the signal may come too late, and then the new file is whole.
    let (status, content) = (sample.wait().unwrap(), fs::read(folder.path("old.gif")).unwrap());
    assert_eq!(folder.names(), ["old.gif"], "{status}");
    assert!(content == b"precious" || content.ends_with(b"\0;"), "{status}");
}

#[test]
fn a_write_that_fails_leaves_nothing() {
    for (line, output) in [("Mandelbrot", "old.png"), ("nbody --i=2", "old.gif")] {
        let (folder, machine) = (Folder::with(output, b"precious"), Machine::bare());
        let line = format!("{line} --quick --output={output}");
        let ended = Ended::of(machine.limited("--fsize=100", &line).current_dir(&folder.0));
        ended.exits(1).complains("--output: cannot write");
        assert_eq!(fs::read(folder.path(output)).unwrap(), b"precious");
        assert_eq!(folder.names(), [output]);
    }
}

#[test]
fn a_link_and_a_files_permissions_stay() {
    let folder = Folder::with("old.png", b"");
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    folder.run("Mandelbrot --quick --output=new.png").exits(0);
    assert_eq!(mode("new.png"), mode("old.png"));

    fs::set_permissions(folder.path("old.png"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("old.png", folder.path("link.png")).unwrap();
    folder.run("Mandelbrot --quick --output=link.png").exits(0);
    assert!(folder.path("link.png").is_symlink() && mode("old.png") == 0o640);
    assert_eq!(folder.open("old.png"), folder.open("new.png"));
}
