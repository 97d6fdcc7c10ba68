//! Cuts PTX into tokens, and offers them to the parser one at a time.

use super::{Number, PtxError};

pub type Parsed<T = ()> = Result<T, PtxError>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, an opcode with its modifiers, or a number.
    Word(&'a str),
    /// `.name`, without the dot.
    Directive(&'a str),
    Text(&'a str),
    Sign(char),
    End,
}

pub struct Lexer<'a> {
    rest: &'a str,
    rest_line: u32,
    /// The next token, and its line.
    pub token: Token<'a>,
    pub line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let mut lexer = Self { rest: text, rest_line: 1, token: Token::End, line: 1 };
        lexer.next()?;
        Ok(lexer)
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(PtxError::new(self.line, message))
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match self.token {
            Token::Word(text) | Token::Text(text) => format!("`{text}`"),
            Token::Directive(name) => format!("`.{name}`"),
            Token::Sign(sign) => format!("`{}`", sign.escape_debug()),
            Token::End => "the end of the text".into(),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        self.rest_line = self
            .rest_line
            .saturating_add(taken.bytes().filter(|&byte| byte == b'\n').count() as u32);
        taken
    }

    /// Returns the next token and moves past it.
    pub fn next(&mut self) -> Parsed<Token<'a>> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            self.line = self.rest_line;
            if self.rest.starts_with("//") {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let Some(length) = comment.find("*/") else {
                    return self.error("the comment never ends");
                };
                self.take(length + 4);
            } else {
                break;
            }
        }
        let following = match self.rest.chars().next() {
            None => Token::End,
            Some('"') => match self.rest[1..]
                .find(['"', '\n'])
                .filter(|&end| self.rest[1 + end..].starts_with('"'))
            {
                Some(length) => Token::Text(&self.take(length + 2)[1..=length]),
                None => return self.error("the string never ends"),
            },
            Some('.') => Token::Directive(&self.take(1 + word_length(&self.rest[1..], false))[1..]),
            Some(sign) => match word_length(self.rest, true) {
                0 => Token::Sign(sign),
                length => Token::Word(self.take(length)),
            },
        };
        if let Token::Sign(sign) = following {
            self.take(sign.len_utf8());
        }
        Ok(std::mem::replace(&mut self.token, following))
    }

    /// Moves past the next token if it is this one.
    pub fn accept(&mut self, token: Token) -> Parsed<bool> {
        Ok(self.token == token && self.next().map(|_| true)?)
    }

    pub fn accept_sign(&mut self, sign: char) -> Parsed<bool> {
        self.accept(Token::Sign(sign))
    }

    pub fn sign(&mut self, sign: char) -> Parsed {
        if self.accept_sign(sign)? { Ok(()) } else { self.expected(&format!("`{sign}`")) }
    }

    pub fn is_at_number(&self) -> bool {
        matches!(self.token, Token::Word(word) if word.starts_with(|c: char| c.is_ascii_digit()))
            || self.token == Token::Sign('-')
    }

    pub fn name(&mut self) -> Parsed<&'a str> {
        match self.token {
            Token::Word(name) if !self.is_at_number() => self.next().map(|_| name),
            _ => self.expected("a name"),
        }
    }

    pub fn number(&mut self) -> Parsed<Number> {
        let is_negative = self.accept_sign('-')?;
        let Some(number) = (if let Token::Word(word) = self.token { literal(word) } else { None })
        else {
            return self.expected("a number");
        };
        self.next()?;
        Ok(match number {
            Number::Integer(value) if is_negative => Number::Integer(value.wrapping_neg()),
            Number::Single(bits) if is_negative => Number::Single(bits ^ 1 << 31),
            Number::Double(bits) if is_negative => Number::Double(bits ^ 1 << 63),
            number => number,
        })
    }

    pub fn integer(&mut self) -> Parsed<u64> {
        let line = self.line;
        match self.number()? {
            Number::Integer(value) => Ok(value),
            _ => Err(PtxError::new(line, "expected a whole number")),
        }
    }

    /// `+ 4` or `- 4` after a name, or else 0.
    pub fn offset(&mut self) -> Parsed<u64> {
        if self.accept_sign('+')? || self.token == Token::Sign('-') {
            self.integer()
        } else {
            Ok(0)
        }
    }

    /// Items with commas between them, up to and including `closer`.
    pub fn list<T>(
        &mut self,
        closer: char,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept_sign(closer)? {
            if !items.is_empty() && !self.accept_sign(',')? {
                return self.expected(&format!("`,` or `{closer}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Moves past the next `sign`.
    pub fn skip_past(&mut self, sign: char) -> Parsed {
        while !self.accept_sign(sign)? {
            if self.next()? == Token::End {
                return self.expected(&format!("`{sign}`"));
            }
        }
        Ok(())
    }
}

fn word_length(text: &str, with_dots: bool) -> usize {
    let (bytes, mut length) = (text.as_bytes(), 0);
    // In `1.5e-3` the sign belongs to the number.
    let is_exponent = |before: &[u8]| {
        before[0].is_ascii_digit() && before.contains(&b'.') && before.ends_with(b"e")
    };
    loop {
        length += match &bytes[length..] {
            [b':', b':', ..] if length > 0 => 2,
            [b'.', ..] if with_dots => 1,
            [b'+' | b'-', ..] if length > 0 && is_exponent(&bytes[..length]) => 1,
            [byte, ..] if byte.is_ascii_alphanumeric() || b"_$%".contains(byte) => 1,
            _ => return length,
        };
    }
}

fn literal(word: &str) -> Option<Number> {
    let integer =
        |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    match word.split_at_checked(2).unwrap_or_default() {
        ("0f" | "0F", bits) if bits.len() == 8 => {
            u32::from_str_radix(bits, 16).ok().map(Number::Single)
        }
        ("0d" | "0D", bits) if bits.len() == 16 => integer(bits, 16).map(Number::Double),
        ("0x" | "0X", digits) => integer(digits, 16).map(Number::Integer),
        ("0b" | "0B", digits) => integer(digits, 2).map(Number::Integer),
        _ if word.contains('.') => {
            word.parse().ok().map(|value: f64| Number::Double(value.to_bits()))
        }
        _ => integer(word, if word.starts_with('0') { 8 } else { 10 }).map(Number::Integer),
    }
}
