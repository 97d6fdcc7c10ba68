//! Step 3: the row is read once, into registers.
//!
//! A pass over registers costs next to nothing, so this goes back to the plain passes of step 1. Each
//! thread starts all its loads before it uses any, 16 bytes to an instruction. The weights and the biases
//! are the same for every row, and come from the caches.

use crate::{Bf16, Element, Norm};
use bytemuck::{cast, try_cast};
use cuda_std::kernel;
use support::{
    Unroll, array_from_fn,
    bits::opaque,
    fast,
    row::{self, MAX_THREADS, Share},
};

/// Normalises each row. A thread holds `TURNS` packs of `N` elements.
///
/// # Safety
/// The launch has the [`Share::launch_shape`]. Both matrices have `rows` rows, and a column for each weight
/// and bias. `N` divides the number of those, and every buffer starts at a multiple of 16 bytes.
#[kernel(
    max_threads = MAX_THREADS,
    instances(<f32, 4, 4>, <f32, 4, 8>, <f32, 1, 16>, <Bf16, 8, 4>, <Bf16, 8, 8>, <Bf16, 1, 16>)
)]
pub unsafe fn fused<T: Element, const N: usize, const TURNS: usize>(
    input: &[T],
    weight: &[T],
    bias: &[T],
    output: *mut T,
    rows: usize,
    norm: Norm,
) {
    let share = Share::<N, TURNS>::own(rows, weight.len());
    // SAFETY: the row is inside the matrix.
    let input = unsafe { input.get_unchecked(share.start()..) };
    // SAFETY: the share gives only columns of the row, which all three have.
    let load = |from: &[T], column| unsafe { row::load::<T, N>(from.as_ptr().add(column)) };
    // SAFETY: no row is empty.
    let origin = norm.origin(unsafe { *input.get_unchecked(0) });

    let mut held = [[T::default(); N]; TURNS];
    for turn in (0..TURNS).unroll() {
        if let Some(column) = share.held(turn) {
            held[turn] = load(input, column);
        }
    }
    let from_origin = |pack| {
        let values = T::widen_all::<N>(pack);
        array_from_fn::<f32, N>(|i| values[i] - origin)
    };
    // Runs `$body` for each of this thread's packs. Only a row of over 16,384 can have a rest.
    macro_rules! pass {
        (|$column:pat_param, $values:ident| $body:block) => {
            for turn in (0..TURNS).unroll() {
                if let Some($column) = share.held(turn) {
                    let $values = from_origin(afresh(held[turn]));
                    $body
                }
            }
            for column in share.rest() {
                let ($column, $values) = (column, from_origin(load(input, column)));
                $body
            }
        };
    }
    // SAFETY: the whole block makes each call.
    let mean_of =
        |sum| unsafe { row::reduce(sum, 0.0, |a, b| a + b) } * fast::recip(weight.len() as f32);

    let mut mean = 0.0;
    if norm.is_centred {
        let mut sum = 0.0;
        pass!(|_, values| { sum += total::<N>(|i| values[i]) });
        mean = mean_of(sum);
    }

    let mut squares = 0.0;
    pass!(|_, values| { squares += total::<N>(|i| (values[i] - mean) * (values[i] - mean)) });
    let scale = norm.scale(mean_of(squares));

    // SAFETY: the row is inside the output.
    let to = unsafe { output.add(share.start()) };
    pass!(|column, values| {
        let (weight, bias) = (T::widen_all(load(weight, column)), T::widen_all(load(bias, column)));
        let result = |i: usize| (values[i] - mean) * scale * weight[i] + bias[i];
        // SAFETY: the pack is inside the row, and is this thread's alone.
        unsafe { row::store::<T, N>(to.add(column), T::narrow_all(array_from_fn(result))) };
    });
}

#[inline(always)]
fn total<const N: usize>(term: impl Fn(usize) -> f32) -> f32 {
    let mut sum = term(0);
    for i in (1..N).unroll() {
        sum += term(i);
    }
    sum
}

/// The same pack, though the compiler cannot tell. It would keep what one pass has made of it for the
/// next, and run out of registers.
#[inline(always)]
fn afresh<T: Element, const N: usize>(pack: [T; N]) -> [T; N] {
    match try_cast::<_, [u32; 4]>(pack) {
        Ok(words) => cast(array_from_fn::<u32, 4>(|i| opaque(words[i]))),
        Err(_) => try_cast(pack).map_or(pack, |word| cast(opaque(word))),
    }
}
