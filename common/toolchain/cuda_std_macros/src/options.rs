//! What may stand in the brackets of `#[kernel(..)]`.

use syn::{
    AngleBracketedGenericArguments, Error, Expr, Ident, Result, Token, parenthesized,
    parse::{Parse, ParseStream},
};

#[derive(Default)]
pub struct Options {
    pub max_threads: Option<Expr>,
    pub min_blocks: Option<Expr>,
    pub cluster_blocks: Option<Expr>,
    pub instances: Vec<AngleBracketedGenericArguments>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            let value = || input.parse::<Token![=]>().and_then(|_| input.parse().map(Some));
            match name.to_string().as_str() {
                "max_threads" => options.max_threads = value()?,
                "min_blocks" => options.min_blocks = value()?,
                "cluster_blocks" => options.cluster_blocks = value()?,
                "instances" => {
                    let list;
                    parenthesized!(list in input);
                    options.instances.extend(list.parse_terminated(Parse::parse, Token![,])?);
                }
                _ => {
                    let message =
                        "expected `max_threads`, `min_blocks`, `cluster_blocks` or `instances`";
                    return Err(Error::new(name.span(), message));
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if let (None, Some(blocks)) = (&options.max_threads, &options.min_blocks) {
            return Err(Error::new_spanned(blocks, "`min_blocks` needs `max_threads` too"));
        }
        Ok(options)
    }
}
