//! Parses a module's header, variables and function signatures.
//!
//! Nothing here or in `body` recurses, so no input can overflow the stack.

use super::{
    Datum, Function, Number, Space, Type, Unit, Variable, body,
    lexer::{Lexer, Parsed, Token},
};
use crate::{Card, limits};

/// The text may be that of several modules, one after another, which become one.
pub fn parse<'a>(text: &'a str, card: &Card) -> Parsed<Unit<'a>> {
    let lexer = &mut Lexer::new(text)?;
    let mut whole = module(lexer, card)?;
    while lexer.token != Token::End {
        whole.link(module(lexer, card)?);
    }
    Ok(whole)
}

fn module<'a>(lexer: &mut Lexer<'a>, card: &Card) -> Parsed<Unit<'a>> {
    let mut unit = header(lexer, card)?;
    while !matches!(lexer.token, Token::End | Token::Directive("version")) {
        let is_extern = lexer.accept(Token::Directive("extern"))?;
        if matches!(lexer.token, Token::Directive("visible" | "weak" | "common")) {
            lexer.next()?;
        }
        match lexer.token {
            Token::Directive("entry" | "func") => unit.functions.push(function(lexer)?),
            Token::Directive("global" | "const" | "shared") => {
                unit.variables.push(Variable { is_extern, ..variable(lexer)? });
                lexer.sign(';')?;
            }
            Token::Directive("file") => {
                lexer.next()?;
                let number = lexer.integer()?;
                let Token::Text(name) = lexer.token else { return lexer.expected("a file name") };
                unit.files.insert(number, name);
                lexer.next()?;
                while lexer.accept_sign(',')? {
                    lexer.integer()?; // a time and a size
                }
            }
            Token::Directive("section") => lexer.skip_past('}')?, // for debuggers
            Token::Directive("pragma") => lexer.skip_past(';')?,
            _ => return lexer.expected("a function or a variable"),
        }
    }
    Ok(unit)
}

/// Returns a module that has only its version and its target.
fn header<'a>(lexer: &mut Lexer, card: &Card) -> Parsed<Unit<'a>> {
    let directive = |lexer: &mut Lexer, name| match lexer.accept(Token::Directive(name))? {
        true => Ok(()),
        false => lexer.expected(&format!("`.{name}`")),
    };
    directive(lexer, "version")?;
    let Number::Double(version) = lexer.number()? else {
        return lexer.expected("a version such as 6.3 before this");
    };
    directive(lexer, "target")?;
    let is_hopper = lexer.token == Token::Word("sm_90a");
    let target = match lexer.token {
        _ if is_hopper && card.target > 90 => {
            return lexer.error("only sm_90 runs code for sm_90a");
        }
        _ if is_hopper => Some(90),
        Token::Word(name) => name.strip_prefix("sm_").and_then(|it| it.parse::<u32>().ok()),
        _ => None,
    };
    let Some(target) = target.filter(|&target| target <= card.target) else {
        return lexer.expected(&format!("a target up to the emulator's {card}"));
    };
    lexer.next()?;
    while lexer.accept_sign(',')? {
        lexer.name()?;
    }
    directive(lexer, "address_size")?;
    if lexer.accept(Token::Word("64"))? {
        Ok(Unit { version: f64::from_bits(version), target, is_hopper, ..Unit::default() })
    } else {
        lexer.expected("64")
    }
}

/// A declaration from its state space on, without the `;`.
pub fn variable<'a>(lexer: &mut Lexer<'a>) -> Parsed<Variable<'a>> {
    let line = lexer.line;
    let Some(space) =
        (if let Token::Directive(name) = lexer.token { Space::named(name) } else { None })
    else {
        return lexer.expected("a state space");
    };
    lexer.next()?;
    let (mut element, mut alignment, mut count, mut is_pointer) = (None, None, 1, false);
    while let Token::Directive(word) = lexer.token {
        match word {
            // What follows `.ptr` is about the memory that is pointed to.
            "ptr" => is_pointer = true,
            "v2" => count = 2,
            "v4" => count = 4,
            _ if word == "align" || is_pointer && Space::named(word).is_some() => {}
            _ => match Type::named(word).filter(|ty| ty.bytes() > 0) {
                Some(ty) => element = Some(ty),
                None => {
                    return lexer.error(format!("the emulator has no variables with `.{word}`"));
                }
            },
        }
        lexer.next()?;
        if word == "align" {
            let bytes = lexer.integer()?;
            if !bytes.is_power_of_two() || bytes > 1 << 16 {
                return lexer.error(format!("{bytes} is not an alignment"));
            }
            alignment = if is_pointer { alignment } else { Some(bytes) };
        }
    }
    let Some(element) = element else { return lexer.expected("a type") };
    let mut size = count * u64::from(element.bytes());
    let alignment = alignment.unwrap_or(size);
    let name = lexer.name()?;
    while lexer.accept_sign('[')? {
        let length = if lexer.token == Token::Sign(']') { 0 } else { lexer.integer()? };
        size = size.saturating_mul(length);
        lexer.sign(']')?;
    }
    let initial = if lexer.accept_sign('=')? { initialiser(lexer)? } else { Vec::new() };
    let given = initial.len() as u64 * u64::from(element.bytes());
    size = if size == 0 { given } else { size };
    if given > size || size > limits::MEMORY_BYTES {
        return lexer.error(format!("`{name}` is too large, or has too many initial values"));
    }
    Ok(Variable { name, line, space, element, size, alignment, is_extern: false, initial })
}

/// The values in order, however the braces group them.
fn initialiser<'a>(lexer: &mut Lexer<'a>) -> Parsed<Vec<Datum<'a>>> {
    let (mut data, mut depth) = (Vec::new(), 0u64);
    loop {
        while lexer.accept_sign('{')? {
            depth += 1;
        }
        // LLVM writes `{}` for zeros with padding among them.
        if lexer.token != Token::Sign('}') {
            data.push(datum(lexer)?);
        }
        while depth > 0 && lexer.accept_sign('}')? {
            depth -= 1;
        }
        if depth == 0 {
            return Ok(data);
        }
        lexer.sign(',')?;
    }
}

/// `7`, `name`, `generic(name)+8`, or one byte of an address: `0xFF00(generic(name))`.
fn datum<'a>(lexer: &mut Lexer<'a>) -> Parsed<Datum<'a>> {
    let mut mask = None;
    if lexer.is_at_number() {
        let number = lexer.number()?;
        if !lexer.accept_sign('(')? {
            return Ok(Datum::Number(number));
        }
        mask = Some(number.bits(Type::U64));
    }
    let mut name = lexer.name()?;
    if name == "generic" && lexer.accept_sign('(')? {
        name = lexer.name()?;
        lexer.sign(')')?;
    }
    let offset = lexer.offset()?;
    if mask.is_some() {
        lexer.sign(')')?;
    }
    Ok(Datum::Address { name, offset, mask: mask.unwrap_or(u64::MAX) })
}

fn function<'a>(lexer: &mut Lexer<'a>) -> Parsed<Function<'a>> {
    let line = lexer.line;
    let is_kernel = lexer.next()? == Token::Directive("entry");
    let parameters = |lexer: &mut Lexer<'a>| {
        let parameter = |lexer: &mut Lexer<'a>| match lexer.token {
            Token::Directive("param") => variable(lexer),
            _ => lexer.expected("`.param`"),
        };
        if lexer.accept_sign('(')? { lexer.list(')', parameter) } else { Ok(Vec::new()) }
    };
    let mut variables = if is_kernel { Vec::new() } else { parameters(lexer)? };
    let results = variables.len();
    let name = lexer.name()?;
    variables.extend(parameters(lexer)?);
    let mut function = Function {
        name,
        line,
        is_kernel,
        results,
        parameters: variables.len() - results,
        variables,
        max_threads: None,
        required_block: None,
        required_cluster: None,
        scopes: Vec::new(),
        instructions: Vec::new(),
    };
    while let Token::Directive(directive) = lexer.token {
        let of_blocks =
            ["maxntid", "reqntid", "minnctapersm", "maxnctapersm", "maxnreg", "noreturn"];
        let of_clusters = ["reqnctapercluster", "explicitcluster", "maxclusterrank"];
        if !of_blocks.contains(&directive) && !of_clusters.contains(&directive) {
            return lexer.expected("`{`");
        }
        lexer.next()?;
        let mut sizes = [1; 3];
        for size in &mut sizes {
            if lexer.is_at_number() {
                *size = lexer.integer()?;
                lexer.accept_sign(',')?;
            }
        }
        match directive {
            "maxntid" => {
                function.max_threads = Some(sizes.into_iter().fold(1, u64::saturating_mul))
            }
            "reqntid" => function.required_block = Some(sizes),
            "reqnctapercluster" => function.required_cluster = Some(sizes),
            _ => {}
        }
    }
    if !lexer.accept_sign(';')? {
        body::parse(lexer, &mut function)?;
    }
    Ok(function)
}
