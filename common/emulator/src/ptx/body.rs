//! Parses what stands between a function's braces.

use super::{
    Declared, Function, Instruction, Operand, Scope, Type,
    lexer::{Lexer, Parsed, Token},
    parser::variable,
};

/// Looking up a name walks outwards through the scopes, so their depth is bounded.
const DEEPEST_SCOPE: usize = 64;

pub fn parse<'a>(lexer: &mut Lexer<'a>, function: &mut Function<'a>) -> Parsed {
    lexer.sign('{')?;
    let parameters =
        function.variables.iter().enumerate().map(|(i, it)| (it.name, Declared::Variable(i)));
    function.scopes.push(Scope { names: parameters.collect(), ..Scope::default() });
    let (mut open, mut source, mut is_moved) = (vec![0], None, false);

    while let Some(&scope) = open.last() {
        let mut declared = None;
        match lexer.token {
            Token::Sign('{') if open.len() == DEEPEST_SCOPE => {
                return lexer.error("too many nested braces");
            }
            Token::Sign('{') => {
                open.push(function.scopes.len());
                function.scopes.push(Scope { parent: Some(scope), ..Scope::default() });
                lexer.next()?;
            }
            Token::Sign('}') => {
                open.pop();
                lexer.next()?;
            }
            Token::Directive("reg") => registers(lexer, &mut function.scopes[scope])?,
            Token::Directive("loc") => {
                let stated = location(lexer)?;
                (source, is_moved) = (stated.or(source), stated.is_none());
            }
            Token::Directive("pragma") => lexer.skip_past(';')?,
            Token::Directive(_) => {
                let variable = variable(lexer)?;
                lexer.sign(';')?;
                declared = Some((variable.name, Declared::Variable(function.variables.len())));
                function.variables.push(variable);
            }
            _ => {
                let line = lexer.line;
                let guard =
                    if lexer.accept_sign('@')? { Some(simple_operand(lexer)?) } else { None };
                let opcode = lexer.name()?;
                if guard.is_none() && lexer.accept_sign(':')? {
                    declared = Some((opcode, label(lexer, function.instructions.len())?));
                } else {
                    let operands = lexer.list(';', operand)?;
                    function.instructions.push(Instruction {
                        guard,
                        opcode,
                        operands,
                        scope,
                        line,
                        source,
                        is_moved,
                    });
                }
            }
        }
        if let Some((name, meaning)) = declared
            && function.scopes[scope].names.insert(name, meaning).is_some()
        {
            return lexer.error(format!("`{name}` is declared twice"));
        }
    }
    Ok(())
}

/// What a name with a colon stands for.
fn label<'a>(lexer: &mut Lexer<'a>, next_instruction: usize) -> Parsed<Declared<'a>> {
    if lexer.accept(Token::Directive("branchtargets"))? {
        return lexer.list(';', Lexer::name).map(Declared::BranchTargets);
    }
    // A call is checked against the function that it reaches, so its prototype is not needed.
    if matches!(lexer.token, Token::Directive("callprototype" | "calltargets")) {
        return lexer.skip_past(';').map(|()| Declared::BranchTargets(Vec::new()));
    }
    Ok(Declared::Label(next_instruction))
}

fn registers<'a>(lexer: &mut Lexer<'a>, scope: &mut Scope<'a>) -> Parsed {
    lexer.next()?;
    let Some(ty) =
        (if let Token::Directive(name) = lexer.token { Type::named(name) } else { None })
    else {
        return lexer.expected("a register type that the emulator has");
    };
    lexer.next()?;
    let declare = |lexer: &mut Lexer<'a>| {
        let name = lexer.name()?;
        if lexer.accept_sign('<')? {
            scope.numbered.insert(name, (ty, lexer.integer()?));
            return lexer.sign('>');
        }
        scope.names.insert(name, Declared::Register(ty));
        Ok(())
    };
    lexer.list(';', declare).map(drop)
}

/// `.loc file line column`. Line 0 means that the compiler does not know.
fn location(lexer: &mut Lexer) -> Parsed<Option<(u64, u64)>> {
    lexer.next()?;
    let (file, line, _column) = (lexer.integer()?, lexer.integer()?, lexer.integer()?);
    // nvcc adds `, function_name LABEL, inlined_at FILE LINE COLUMN`.
    while lexer.accept_sign(',')? {
        if lexer.name()? == "function_name" {
            lexer.name()?;
            lexer.offset()?;
        } else {
            (0..3).try_for_each(|_| lexer.integer().map(drop))?;
        }
    }
    Ok((line != 0).then_some((file, line)))
}

fn operand<'a>(lexer: &mut Lexer<'a>) -> Parsed<Operand<'a>> {
    if lexer.accept_sign('[')? {
        // A texture's operand has several parts.
        let part = |lexer: &mut Lexer<'a>| match lexer.accept_sign('{')? {
            true => lexer.list('}', simple_operand).map(Operand::Vector),
            false => simple_operand(lexer),
        };
        let mut parts = lexer.list(']', part)?;
        let inner = if parts.len() == 1 { parts.remove(0) } else { Operand::List(parts) };
        return Ok(Operand::Address(Box::new(inner)));
    }
    if lexer.accept_sign('(')? {
        return lexer.list(')', simple_operand).map(Operand::List);
    }
    let first = match lexer.accept_sign('{')? {
        true => Operand::Vector(lexer.list('}', simple_operand)?),
        false => simple_operand(lexer)?,
    };
    Ok(if lexer.accept_sign('|')? {
        Operand::Pair(vec![first, simple_operand(lexer)?])
    } else {
        first
    })
}

fn simple_operand<'a>(lexer: &mut Lexer<'a>) -> Parsed<Operand<'a>> {
    if lexer.accept_sign('!')? {
        lexer.name().map(Operand::Not)
    } else if lexer.is_at_number() {
        lexer.number().map(Operand::Number)
    } else {
        Ok(Operand::Name(lexer.name()?, lexer.offset()?))
    }
}
