//! The first two steps of `flashAttention`: [`naive`], and then [`tiled`].
//!
//! Attention gives each *query* a weighted mean of *values*. A value's weight comes from the dot product of
//! the query with that value's *key*, by a softmax over all the keys: O = softmax(Q Kᵀ / √dim) V.
#![no_std]
#![forbid(unsafe_code)]

pub mod naive;
pub mod tiled;
