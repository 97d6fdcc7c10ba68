//! What the toolchain must write, read from the PTX itself.

use std::fs;
use tests::{
    ptx::{count, kernel, module, modules},
    root,
};

#[test]
fn modules_need_no_newer_driver_than_their_target_does() {
    for path in modules() {
        let text = fs::read_to_string(&path).unwrap();
        let heading = match path.file_name().unwrap().to_str().unwrap() {
            "tensor_core_gemm_kernels.ptx"
            | "gemm_tensor_kernels.ptx"
            | "flash_attention_tensor_kernels.ptx"
            | "simple_aw_barrier_kernels.ptx"
            | "global_to_shmem_async_copy_kernels.ptx"
            | "newer_mistakes_kernels.ptx" => "\n.version 7.0\n.target sm_80\n",
            "hopper_gemm_kernels.ptx"
            | "gemm_hopper_kernels.ptx"
            | "hopper_mistakes_kernels.ptx"
            | "flash_attention_hopper_kernels.ptx" => "\n.version 8.0\n.target sm_90a\n",
            // Its parameters are over 4096 bytes.
            "large_kernel_parameter_kernels.ptx" => "\n.version 8.1\n.target sm_75\n",
            // It has a packed static with an address in it.
            "selftest_kernels.ptx" => "\n.version 7.1\n.target sm_75\n",
            _ => "\n.version 6.3\n.target sm_75\n",
        };
        assert!(text.contains(heading), "{}", path.display());
        assert!(
            !text.contains(root().to_str().unwrap()),
            "{} has the checkout's path",
            path.display()
        );
    }
}

#[test]
fn a_shuffle_or_a_barrier_is_not_copied_into_branches() {
    let ptx = module("selftest");
    assert_eq!(count(kernel(&ptx, "shuffle_between_branches"), "shfl.sync"), 1);
    assert_eq!(count(kernel(&ptx, "barrier_between_branches"), "call.uni"), 1);
}

#[test]
fn each_ordering_has_its_fences() {
    let ptx = module("selftest");
    let opcodes = kernel(&ptx, "each_ordering").split_whitespace();
    let steps: Vec<&str> = opcodes
        .filter_map(|word| match word {
            "fence.sc.sys;" => Some("sc"),
            "fence.acq_rel.sys;" => Some("fence"),
            _ => word.strip_prefix("atom.").filter(|it| it.contains("sys."))?.rsplit('.').nth(1),
        })
        .collect();
    let expected =
        ["add", "or fence", "fence xor", "fence max fence", "sc exch fence", "fence cas fence"];
    assert_eq!(steps.join(" "), expected.join(" "));
}

#[test]
fn nothing_is_negated_in_a_way_that_ptxas_gets_wrong() {
    let ptx = module("selftest");
    assert_eq!((count(&ptx, "abs.s"), count(&ptx, "neg.s16")), (0, 0));
    assert!(ptx.contains("not.b16"), "`least_negated` has such a negation");
}

#[test]
fn a_barrier_is_aligned_unless_its_kernel_recurses() {
    let ptx = module("selftest");
    let forms = |name| ["bar.sync", "barrier.sync"].map(|it| count(kernel(&ptx, name), it).min(1));
    assert_eq!(forms("exchange_after_recursion"), [0, 1]);
    assert_eq!(forms("shared_across_barriers"), [1, 0]);
}

#[test]
fn every_access_to_a_shared_static_survives() {
    let ptx = module("selftest");
    let text = kernel(&ptx, "shared_across_barriers");
    assert_eq!((count(text, "st.shared"), count(text, "ld.shared")), (3, 3), "{text}");
}

#[test]
fn statics_are_in_their_address_spaces_under_their_names() {
    let ptx = module("selftest");
    for (space, name) in [(".const", "SCALE"), (".const", "OFFSETS"), (".global", "TALLY")] {
        let declaration = format!(".visible {space} ");
        assert!(
            ptx.lines().any(|line| line.starts_with(&declaration) && line.contains(name)),
            "{name}"
        );
    }
    assert_eq!(count(kernel(&ptx, "statics"), "ld.const"), 2, "an initialiser was folded in");
    assert_eq!(count(kernel(&ptx, "shared_arrays"), ".shared .align 16"), 4);
}

#[test]
fn hints_take_effect() {
    let ptx = module("selftest");
    let unrolled = kernel(&ptx, "unrolled");
    assert!(unrolled.contains(".maxntid 64\n.minnctapersm 3\n"));
    assert_eq!((count(unrolled, "ld.global.nc"), count(unrolled, "st.volatile")), (300, 1));

    let fused = kernel(&ptx, "fused");
    assert_eq!((count(fused, "fma.rn.f32"), count(fused, "add.rn.f32")), (1, 1));
    assert_eq!(count(kernel(&ptx, "read_only"), "ld.global.nc"), 5);
    assert_eq!(count(kernel(&ptx, "not_read_only"), "ld.global.nc"), 0);
}

#[test]
fn the_mathematical_library_is_not_fused() {
    let ptx = module("selftest");
    // One function of `libm`, and one of ours. Each evaluates a polynomial.
    for name in ["2j06common(", "10sin_cos_pi("] {
        let mut functions = ptx.split("\n.func").map(|it| it.split("\n}\n").next().unwrap());
        let is_its_body =
            |text: &&str| text.lines().next().unwrap().ends_with(name) && text.contains("ret;");
        let text = functions.find(is_its_body).expect(name);
        assert!(count(text, "mul.rn.f64") > 0, "{text}");
        assert_eq!(count(text, "fma.rn.f64"), 0, "{name}");
    }
}

#[test]
fn ptxas_is_left_nothing_to_fuse() {
    for path in modules() {
        let text = fs::read_to_string(&path).unwrap();
        for opcode in ["add.f", "sub.f", "mul.f"] {
            assert_eq!(count(&text, &format!("\t{opcode}")), 0, "{}", path.display());
        }
    }
}

#[test]
fn a_store_inlined_from_a_library_has_the_users_line() {
    let ptx = module("template");
    let before_store = ptx.split("st.shared").next().unwrap();
    let position: Vec<&str> =
        before_store.rsplit(".loc").next().unwrap().split_whitespace().collect();
    let file = "kernels/template/src/lib.rs";
    assert!(ptx.contains(&format!(".file\t{} \"{file}\"", position[0])));
    let source = fs::read_to_string(root().join(file)).unwrap();
    let line = source.lines().nth(position[1].parse::<usize>().unwrap() - 1).unwrap();
    assert!(line.contains("staged[tid].set("), "{line}");
}

#[test]
fn no_line_table_points_into_the_float_methods() {
    for path in modules() {
        assert!(!fs::read_to_string(&path).unwrap().contains("\"<anon>\""), "{}", path.display());
    }
}

#[test]
fn f16_converts_in_hardware() {
    let ptx = module("selftest");
    let text = kernel(&ptx, "scale_halves");
    assert!(text.contains("cvt.f32.f16") && text.contains("cvt.rn.f16.f32"), "{text}");
}

#[test]
fn everyday_f32_functions_use_no_f64() {
    let ptx = module("selftest");
    // The kernel, and each function that it reaches.
    let mut texts = vec![kernel(&ptx, "single_precision")];
    let mut functions: Vec<&str> = ptx.split("\n.func").skip(1).collect();
    let mut seen = 0;
    while let Some(&caller) = texts.get(seen) {
        assert_eq!(count(caller, ".f64"), 0, "{caller}");
        let is_called = |text: &mut &str| {
            let mut words = text.lines().next().unwrap().split([' ', '(', ')']);
            words.any(|name| {
                name.len() > 6
                    && !name.starts_with("func_retval")
                    && caller.contains(&format!("{name},"))
            })
        };
        texts.extend(
            functions.extract_if(.., is_called).map(|text| text.split("\n}\n").next().unwrap()),
        );
        seen += 1;
    }
    assert!(texts.iter().any(|text| text.lines().next().unwrap().contains("reduce_large")));
}

#[test]
fn a_large_parameter_is_not_copied_to_the_stack() {
    let ptx = module("large_kernel_parameter");
    assert!(ptx.contains("[32000]") && !ptx.contains(".local"), "{ptx}");
}
