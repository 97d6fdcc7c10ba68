//! Reads the flags in which `CudaBuilder` states its options.

use crate::Backend;
use anyhow::{Context, Result, anyhow, bail};
use std::path::{Path, PathBuf};
use toolchain_probe::Arch;

#[derive(Debug)]
pub struct Options {
    /// This configuration's own folder, for files that the wrapper writes.
    pub folder: PathBuf,
    pub arch: Arch,
    pub panic_messages: bool,
    pub flush_subnormals: bool,
    pub fast_sqrt: bool,
    pub fast_div: bool,
    pub fuse: bool,
    pub override_libm: bool,
    /// False only for the differential test's proof that it can find a miscompile.
    pub guard_addresses: bool,
    pub emit_ir: bool,
    pub emit_bitcode: bool,
}

impl Options {
    /// Takes `CudaBuilder`'s flags out of a rustc command line.
    pub fn take(arguments: &mut Vec<String>) -> Result<Self> {
        let guard_addresses = !arguments.iter().any(|it| it == r#"feature="miscompile-addresses""#);
        let mut take = |prefix: &str| {
            let position = arguments.iter().position(|argument| argument.starts_with(prefix))?;
            Some(arguments.remove(position).split_off(prefix.len()))
        };
        let plugin = take("-Zcodegen-backend=").context("kernels are built by `CudaBuilder`")?;
        let folder = Path::new(&plugin).parent().unwrap_or(Path::new("")).to_owned();
        let backend = (folder.file_name())
            .and_then(|name| Backend::from_folder_name(name.to_str()?))
            .with_context(|| format!("{plugin} is not this toolchain's back end"))?;
        let mut options = Self {
            folder,
            arch: backend.arch,
            panic_messages: backend.panic_messages,
            flush_subnormals: false,
            fast_sqrt: false,
            fast_div: false,
            fuse: true,
            override_libm: false,
            guard_addresses,
            emit_ir: take("--emit=llvm-ir").is_some(),
            emit_bitcode: take("--emit=llvm-bc").is_some(),
        };
        for flag in take("-Cllvm-args=").unwrap_or_default().split_whitespace() {
            match flag {
                "-ftz=1" => options.flush_subnormals = true,
                "-prec-sqrt=0" => options.fast_sqrt = true,
                "-prec-div=0" => options.fast_div = true,
                "-fma=0" => options.fuse = false,
                "--override-libm" => options.override_libm = true,
                "-generate-line-info" => {} // line tables are always on
                "-arch=compute_80" if backend.arch.capability() >= 80 => {}
                "-opt=0" => bail!(
                    "`CudaBuilder::nvvm_opts(false)` and `release(false)` are not supported: \
                     kernels are always optimised"
                ),
                _ => {
                    let number = (flag.strip_prefix("-arch=compute_"))
                        .with_context(|| format!("the option `{flag}` is not supported"))?;
                    options.arch = (format!("sm_{number}").parse())
                        .map_err(|problem| anyhow!("`CudaBuilder::arch`: {problem}"))?;
                }
            }
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(folder: &str, llvm_flags: &str) -> Result<Options> {
        Options::take(&mut vec![
            format!("-Zcodegen-backend=/t/{folder}/librustc_codegen_nvvm.so"),
            format!("-Cllvm-args={llvm_flags}"),
        ])
    }

    #[test]
    fn a_target_past_the_builders_list_comes_from_the_folder() {
        let arch = |folder, flags| parse(folder, flags).unwrap().arch.to_string();
        assert_eq!(arch("0-sm_90a-release", "-arch=compute_80"), "sm_90a");
        assert_eq!(arch("0-sm_90a-release", "-arch=compute_70"), "sm_70");
        assert_eq!(arch("0-sm_75-release", "-arch=compute_80"), "sm_80");
    }

    #[test]
    fn what_cannot_take_effect_is_refused_by_name() {
        let refusal = |flags| parse("0-sm_75-release", flags).unwrap_err().to_string();
        assert!(refusal("-opt=0").contains("nvvm_opts(false)"));
        assert!(refusal("-arch=compute_35").contains("`CudaBuilder::arch`: `sm_35`"));
        assert!(refusal("-g").contains("`-g`"));
    }
}
