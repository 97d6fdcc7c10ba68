//! `cargo xtask add` and `update`, as docs/projects.md has them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::TempDir;
use tests::{Ended, Machine, xtask};

/// A folder for crates.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::with_prefix("mes crates é ").unwrap())
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn append(&self, path: &str, text: &str) {
        self.write(path, &(self.read(path) + text));
    }

    #[track_caller]
    fn edit(&self, path: &str, from: &str, to: &str) {
        assert!(self.read(path).contains(from), "{path} lacks {from:?}");
        self.write(path, &self.read(path).replace(from, to));
    }

    /// Runs cargo in a folder, on a machine with no GPU. The line may start with `NAME=value`.
    fn cargo(&self, folder: &str, line: &str) -> Ended {
        let mut words = line.split(' ').peekable();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.envs(words.next_if(|it| it.contains('=')).and_then(|it| it.split_once('=')));
        cargo.args(words).current_dir(self.path(folder));
        // Two workspaces in one target folder would overwrite each other's build of a kernel crate.
        cargo.env("CARGO_TARGET_DIR", self.path(if folder == "user" { "user-out" } else { "out" }));
        Ended::of(Machine::bare().prepare(&mut cargo))
    }

    fn xtask(&self, line: &str, folder: &str) -> Ended {
        Ended::of(xtask().args(line.split(' ')).arg(self.path(folder)))
    }

    /// Every file, with its content.
    fn snapshot(&self) -> Vec<(PathBuf, Vec<u8>)> {
        fn under(path: &Path) -> Vec<(PathBuf, Vec<u8>)> {
            match path.read_dir() {
                Ok(entries) => entries.flat_map(|it| under(&it.unwrap().path())).collect(),
                Err(_) => vec![(path.into(), fs::read(path).unwrap())],
            }
        }
        let mut files = under(self.0.path());
        files.sort();
        files
    }
}

const GLAM: &str =
    r#"glam = { version = "=0.30.9", default-features = false, features = ["bytemuck", "libm"] }"#;

const GLAM_KERNEL: &str = "
pub use glam::Vec3;

#[kernel]
pub fn cross(with: Vec3, points: Output<Vec3>) {
    points.grid_stride().for_each(|(_, point)| *point = point.cross(with));
}
";

const GLAM_TEST: &str = "
#[test]
fn glam_goes_in_a_buffer() -> Result {
    use my_lib_kernels::Vec3;
    let gpu = Gpu::emulated()?;
    let (module, mut points) = (module!(gpu, my_lib_kernels)?, gpu.upload(&[Vec3::X, Vec3::Y])?);
    let cross = kernel!(module, my_lib_kernels::cross)?;
    launch!(cross<<<1, 32>>>(gpu_runtime::ByValue(Vec3::Z), &mut points))?;
    assert_eq!(points.download()?, [-Vec3::Y, Vec3::X]);
    Ok(())
}
";

const USER: &str = r#"
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = my_lib::gpu::Gpu::open()?;
    print!("{:?}", my_lib::gpu::saxpy(&gpu, 3.0, &[1.0, 2.0], &[0.5, 0.5])?);
    Ok(())
}
"#;

#[test]
fn from_cargo_new_to_a_library_whose_users_need_no_patches() {
    let desk = Desk::new();
    desk.cargo("", "new --lib --vcs=none my-lib").exits(0);
    desk.xtask("add", "my-lib").exits(0);
    let ended = desk.cargo("my-lib", "test").exits(0).prints("saxpy_scales_and_adds ... ok");
    assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);

    desk.append("my-lib/kernels/Cargo.toml", GLAM);
    desk.append("my-lib/kernels/src/lib.rs", GLAM_KERNEL);
    desk.append("my-lib/src/gpu.rs", GLAM_TEST);
    desk.xtask("add --prebuilt", "my-lib").exits(0);
    desk.cargo("my-lib", "test").exits(101).prints("is stale");
    desk.cargo("my-lib", "UPDATE_PTX=1 test").exits(0).prints("glam_goes_in_a_buffer ... ok");

    desk.cargo("", "new --vcs=none user").exits(0);
    desk.append("user/Cargo.toml", "my-lib.path = \"../my-lib\"\n");
    desk.write("user/src/main.rs", USER);
    let ended = desk.cargo("user", "run").exits(0).prints("[3.5, 6.5]");
    assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);
    assert!(!desk.read("user/Cargo.lock").contains("kernel_build"));
    desk.edit("my-lib/kernels/src/lib.rs", "point.cross(with)", "-with.cross(*point)");
    desk.cargo("user", "build").exits(0).complains("my_lib_kernels.ptx is stale");
    // The advice must also work for a file that the kernel build does not read.
    desk.cargo("my-lib", "UPDATE_PTX=1 test").exits(0);
    desk.write("my-lib/kernels/src/scratch.rs", "// Not a module.\n");
    desk.cargo("my-lib", "UPDATE_PTX=1 test").exits(0);
    assert!(!desk.cargo("user", "build").exits(0).stderr.contains("stale"));

    desk.edit("my-lib/Cargo.toml", "\nfind_cuda_helper =", "\n# find_cuda_helper =");
    desk.cargo("my-lib", "test").exits(101).complains("add-the-patch.crates-io-lines");
}

#[test]
fn a_workspace_keeps_all_that_it_had() {
    let desk = Desk::new();
    let root = "# ours\r\n[workspace]\r\nmembers = [\r\n  \"app\", # the program\r\n]\r\n";
    desk.write("Cargo.toml", root);
    desk.write("app/Cargo.toml", "[package]\nname = \"app\" # short\nedition = \"2021\"\n");
    desk.write("app/src/main.rs", "fn main() {}\n");
    desk.write("app/build.rs", "fn main() {\n    own_step();\n}\n\nfn own_step() {}\n");
    desk.xtask("add --with=primitives", "app").exits(0).prints("changed app/build.rs");

    let edited = desk.read("Cargo.toml");
    assert!(root.split_inclusive('\n').all(|line| edited.contains(line)), "{edited}");
    assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());
    assert!(desk.read("app/Cargo.toml").contains("\"app\" # short"));
    assert!(desk.read("app/build.rs").contains("build_kernels();\n    own_step();"));
    desk.cargo("app", "tree --depth=1").exits(0).prints("app_kernels").prints("primitives");

    let before = desk.snapshot();
    desk.xtask("add", "app").exits(0).prints("is up to date");
    desk.xtask("update --with=nonsense", "app").exits(1).complains("there is no helper");
    desk.xtask("add", "app/src").exits(1).complains("there is no Cargo.toml");
    assert!(desk.snapshot() == before);
}

#[test]
fn the_crates_around_a_plain_one_still_build() {
    let desk = Desk::new();
    let package = |name: &str| {
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2018\"\n")
    };
    for (folder, name) in [("top", "top"), ("top/examples/demo", "demo"), ("driver", "driver")] {
        desk.write(&format!("{folder}/Cargo.toml"), &package(name));
        desk.write(&format!("{folder}/src/lib.rs"), "");
    }
    desk.append(
        "top/Cargo.toml",
        "[dependencies]\nmine = { package = \"driver\", path = \"../driver\" }\n",
    );
    desk.xtask("add", "top").exits(1).complains("one of the helpers is called `driver`");
    desk.edit("driver/Cargo.toml", "0.1.0", "0.7.0");
    desk.xtask("add --prebuilt", "top").exits(1).complains("resolver = \"2\"");
    desk.xtask("add", "top").exits(0);
    desk.cargo("top", "tree").exits(0).prints("driver v0.7.0").prints("driver v0.1.0");
    desk.cargo("top/examples/demo", "tree").exits(0);
}

#[test]
fn an_update_loses_no_edit() {
    let desk = Desk::new();
    desk.xtask("new mine --out", "mine").exits(0);
    let file = "mine/rust-cuda-samples/common/sdk/src/timer.rs";
    let (gone, ours) = ("mine/rust-cuda-samples/common/sdk/src/run.rs", desk.read(file));
    desk.append(file, "// my edit\n");
    fs::remove_file(desk.path(gone)).unwrap();
    desk.xtask("update --with=picture", "mine").exits(0).prints("Kept your edits");
    assert!(desk.read(file).ends_with("// my edit\n") && desk.path(gone).exists());
    desk.cargo("mine", "tree --depth=1").exits(0).prints("picture");

    // Without a record, it is a project of format 1, whose file the checkout has changed since.
    fs::remove_file(desk.path("mine/rust-cuda-samples/origin.toml")).unwrap();
    let before = desk.snapshot();
    desk.xtask("update", "mine").exits(1).complains("would be lost").complains("timer.rs");
    assert!(desk.snapshot() == before);
    desk.xtask("update --force", "mine").exits(0);
    assert_eq!(desk.read(file), ours);
    assert!(desk.read(&format!("{file}.orig")).ends_with("// my edit\n"));
    desk.xtask("update", "mine").exits(0).prints("is up to date");
}
