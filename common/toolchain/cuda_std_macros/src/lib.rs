//! `cuda_std`'s attributes, lowered to what rustc's own NVPTX back end and our link step understand.

mod kernel;
mod options;

use proc_macro::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Attribute, Error, Ident, ItemFn, ItemStatic, StaticMutability, parse_macro_input};

/// Makes a function a kernel: an entry point that the host launches by its name.
///
/// Parameters are `Copy`, or one of `support`'s outputs. A slice arrives as a pointer and a length.
/// The function stays an ordinary one too, which is how the host checks a launch against its
/// signature.
///
/// | Option | Meaning |
/// |---|---|
/// | `block = N`, `block = (X, Y)` | Every block has this shape. Another is refused at launch, and bounds checks on the thread's index fall away. |
/// | `shared_bytes = N`, `shared_bytes_per_thread = N` | A block needs their sum in dynamic shared memory. A launch gets that by default, and is refused with less. |
/// | `max_threads = N` | No block has more than `N` threads, so each may use more registers. |
/// | `min_blocks = N` | Use few enough registers for `N` blocks to share a multiprocessor. |
/// | `cluster_blocks = N` | Each `N` neighbouring blocks form a cluster. It needs `sm_90`. |
/// | `instances(<f32>, <f64>)` | Compile a generic kernel for each list of arguments. |
///
/// An instance's entry point is named after its arguments as written, so spell them as the compiler
/// does: a type's own name, not an alias, and a number, not a constant. In a parameter, write an
/// associated type in full, as `<T as Trait>::Name`, or through an alias.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    let options = parse_macro_input!(options as options::Options);
    let function = parse_macro_input!(item as ItemFn);
    let entries = kernel::entries(&function, &options).unwrap_or_else(Error::into_compile_error);
    let inline = (!has(&function.attrs, "inline")).then(|| quote!(#[inline(always)]));
    let float_import = use_float_import();
    quote!(#inline #function #entries #float_import).into()
}

/// Makes an import of `GpuFloat` beside a kernel count as used. Rust-CUDA's kernels have one for
/// `x.exp()`, which here finds the float's own method first.
fn use_float_import() -> proc_macro2::TokenStream {
    quote! {
        #[allow(dead_code, clippy::all)]
        const _: () = {
            // A method that takes `self` comes before one that takes `&self`, if its trait is in scope.
            trait Otherwise { fn ln_1p(&self) {} }
            impl<T> Otherwise for T {}
            fn float() -> impl ::cuda_std::GpuFloat { 0f32 }
            fn call() { let _ = float().ln_1p(); }
        };
    }
}

/// Compiles a function's body for the GPU only. On the host, calling it panics.
#[proc_macro_attribute]
pub fn gpu_only(_: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let ItemFn { attrs, vis, sig, .. } = &function;
    let message = format!("`{}` runs only on the GPU", sig.ident);
    // An inline function is compiled only where it is called, and cuda_std has hundreds of these.
    let inline = (!has(attrs, "inline") && !is_exported(attrs)).then(|| quote!(#[inline]));
    quote! {
        #[cfg(not(target_os = "cuda"))]
        #[allow(unused_variables, unused_mut)]
        #inline #(#attrs)* #vis #sig { ::core::panic!(#message) }

        #[cfg(target_os = "cuda")]
        #inline #function
    }
    .into()
}

/// Places a static in `shared`, `constant` or `global` memory.
///
/// Each block has its own copy of a `shared` static, which starts out undefined whatever its
/// initialiser says, so declaring one counts as unsafe code. The host reaches the other two by name,
/// with `get_global` of `cust`'s `Module`.
#[proc_macro_attribute]
pub fn address_space(space: TokenStream, item: TokenStream) -> TokenStream {
    let space = parse_macro_input!(space as Ident);
    let item = parse_macro_input!(item as ItemStatic);
    if space != "shared" && space != "constant" && space != "global" {
        let error = Error::new(space.span(), "expected `shared`, `constant` or `global`");
        let error = error.into_compile_error();
        return quote!(#error #item).into();
    }
    // rustc knows no address spaces: the link step moves the static according to its section.
    let section = format!(".{space}");
    let export = (space != "shared" && !is_exported(&item.attrs))
        .then(|| quote!(#[cfg_attr(target_os = "cuda", unsafe(no_mangle))]));
    // Without `mut`, it could be read uninitialised with no `unsafe` for `forbid(unsafe_code)` to see.
    let is_unguarded = space == "shared" && matches!(item.mutability, StaticMutability::None);
    let owned_up = is_unguarded.then(|| {
        quote_spanned! {space.span()=>
            #[allow(unused_unsafe, clippy::undocumented_unsafe_blocks)]
            const _: () = unsafe {};
        }
    });
    quote!(#[cfg_attr(target_os = "cuda", unsafe(link_section = #section))] #export #item #owned_up)
        .into()
}

/// Keeps a `no_mangle` function in the PTX even if no kernel calls it.
#[proc_macro_attribute]
pub fn externally_visible(_: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let error = (!is_exported(&function.attrs)).then(|| {
        Error::new(function.sig.ident.span(), "this function needs `#[unsafe(no_mangle)]` too")
            .into_compile_error()
    });
    quote!(#error #[cfg_attr(target_os = "cuda", unsafe(link_section = ".visible"))] #function)
        .into()
}

/// Whether `#[name]`, `#[name(..)]` or `#[unsafe(name ..)]` is among the attributes.
fn has(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| {
        let path = attribute.path();
        let inner = attribute.meta.require_list().ok().filter(|_| path.is_ident("unsafe"));
        path.is_ident(name) || inner.is_some_and(|list| list.tokens.to_string().starts_with(name))
    })
}

fn is_exported(attributes: &[Attribute]) -> bool {
    has(attributes, "no_mangle") || has(attributes, "export_name")
}
