//! What may stand in the brackets of `#[kernel(..)]`.

use syn::{
    AngleBracketedGenericArguments, Error, Expr, Ident, Result, Token, parenthesized,
    parse::{Parse, ParseStream},
};

#[derive(Default)]
pub struct Options {
    /// The block's sides, x first. There are none, or one to three.
    pub block: Vec<Expr>,
    pub max_threads: Option<Expr>,
    pub min_blocks: Option<Expr>,
    pub cluster_blocks: Option<Expr>,
    pub shared_bytes: Option<Expr>,
    pub shared_bytes_per_thread: Option<Expr>,
    pub instances: Vec<AngleBracketedGenericArguments>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            let value = || input.parse::<Token![=]>().and_then(|_| input.parse().map(Some));
            match name.to_string().as_str() {
                "block" => options.block = value()?.map_or(Ok(Vec::new()), sides)?,
                "shared_bytes" => options.shared_bytes = value()?,
                "shared_bytes_per_thread" => options.shared_bytes_per_thread = value()?,
                "max_threads" => options.max_threads = value()?,
                "min_blocks" => options.min_blocks = value()?,
                "cluster_blocks" => options.cluster_blocks = value()?,
                "instances" => {
                    let list;
                    parenthesized!(list in input);
                    options.instances.extend(list.parse_terminated(Parse::parse, Token![,])?);
                }
                _ => {
                    let message = "expected `block`, `shared_bytes`, `shared_bytes_per_thread`, \
                                   `max_threads`, `min_blocks`, `cluster_blocks` or `instances`";
                    return Err(Error::new(name.span(), message));
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        match (&options.block[..], &options.max_threads, &options.min_blocks) {
            ([], None, Some(blocks)) => {
                Err(Error::new_spanned(blocks, "`min_blocks` needs `max_threads` or `block` too"))
            }
            ([_, ..], Some(threads), _) => {
                Err(Error::new_spanned(threads, "`block` already says how many threads there are"))
            }
            _ => Ok(options),
        }
    }
}

fn sides(block: Expr) -> Result<Vec<Expr>> {
    match block {
        Expr::Tuple(sides) if (1..=3).contains(&sides.elems.len()) => {
            Ok(sides.elems.into_iter().collect())
        }
        Expr::Tuple(sides) => Err(Error::new_spanned(sides, "a block has one to three dimensions")),
        threads => Ok(vec![threads]),
    }
}
