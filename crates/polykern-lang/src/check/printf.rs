//! `printf`, as calls that print only scalars, which every target takes alike.

use super::{Checker, ExprId};
use crate::Output;
use crate::ir::{ExprKind, Scalar, Type, string_literal};
use crate::messages::Checked;
use crate::parse::ast;
use crate::span::Span;

/// CUDA's limit for one call.
const MOST_ARGUMENTS: usize = 32;

/// One `%...`.
struct Conversion<'a> {
    /// The flags, the width and the precision.
    style: &'a [u8],
    lanes: u8,
    /// The bytes of an integer.
    size: u64,
    letter: u8,
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`.
    fn parse(rest: &mut &'a [u8]) -> Option<Self> {
        let mut take =
            |set: &[u8]| rest.split_off(..rest.iter().take_while(|it| set.contains(it)).count());
        let (style, is_vector) = (take(b"-+ #.0123456789")?, take(b"v")?.len() == 1);
        let lanes =
            if is_vector { str::from_utf8(take(b"0123456789")?).ok()?.parse().ok()? } else { 1 };
        let size = match take(b"hlz")? {
            b"hh" => 1,
            b"h" => 2,
            b"" | b"hl" => 4,
            _ => 8,
        };
        let letter = *rest.split_off_first().filter(|it| b"diouxXcfFeEgGaAsp%".contains(it))?;
        Some(Self { style, lanes, size, letter })
    }
}

/// The format and the arguments of each call.
struct Calls(Vec<(Vec<u8>, Vec<ExprId>)>);

impl Calls {
    fn add(&mut self, text: &[u8], argument: Option<ExprId>) {
        if self.0.last().is_none_or(|last| last.1.len() == MOST_ARGUMENTS && argument.is_some()) {
            self.0.push(Default::default());
        }
        if let Some((format, arguments)) = self.0.last_mut() {
            format.extend(text);
            arguments.extend(argument);
        }
    }
}

impl Checker<'_> {
    pub(super) fn printf(
        &mut self,
        format: &ast::Expr,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Checked<ExprId> {
        let text = self.string(format)?;
        let (mut rest, mut arguments) = (&text[..], arguments.iter());
        let (mut steps, mut calls) = (Vec::new(), Calls(Vec::new()));
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' {
                calls.add(&[byte], None);
                continue;
            }
            let conversion = Conversion::parse(&mut rest);
            let conversion = conversion.ok_or_else(|| {
                self.error(format.span, "OpenCL C's `printf` has no such conversion")
            })?;
            if conversion.letter == b'%' {
                calls.add(b"%%", None);
                continue;
            }
            let argument = arguments
                .next()
                .ok_or_else(|| self.error(span, "the format needs more arguments"))?;
            self.print(&conversion, argument, &mut steps, &mut calls)?;
        }
        for unused in arguments {
            steps.push(self.value(unused)?);
        }
        let name = if self.target.output == Output::OpenCl { "printf" } else { "::printf" };
        let name = self.session.names.intern(name);
        for (format, arguments) in calls.0 {
            let arguments = [self.verbatim(&format, span)].into_iter().chain(arguments).collect();
            steps.push(self.value_of(ExprKind::Native(name, arguments), Type::INT, span));
        }
        let success = self.number(0, Type::INT, span);
        Ok(self.after(steps, success))
    }

    fn verbatim(&mut self, text: &[u8], span: Span) -> ExprId {
        let literal = self.session.names.intern(&string_literal(text));
        self.value_of(ExprKind::Native(literal, Vec::new()), Type::Void, span)
    }

    fn print(
        &mut self,
        conversion: &Conversion<'_>,
        argument: &ast::Expr,
        steps: &mut Vec<ExprId>,
        calls: &mut Calls,
    ) -> Checked {
        let (&Conversion { style, lanes, size, letter }, span) = (conversion, argument.span);
        let is_float = b"fFeEgGaA".contains(&letter);
        let wide = if self.target.output == Output::OpenCl { &b"l"[..] } else { b"ll" };
        let format = [
            &b"%"[..],
            style,
            if size == 8 && b"diouxX".contains(&letter) { wide } else { b"" },
            &[letter],
        ]
        .concat();
        if letter == b's' && matches!(argument.kind, ast::ExprKind::String(_)) {
            let text = self.string(argument)?;
            calls.add(&format, Some(self.verbatim(&text, span)));
            return Ok(());
        }
        let mut value = self.value(argument)?;
        let ty = self.ty(value);
        if ty.lanes() != lanes
            || !ty.with_lanes(1).is_testable()
            || (ty.is_pointer() && is_float)
            || (letter == b's' && !ty.is_pointer())
        {
            return Err(self.error(span, format!("the format does not fit {}", self.show(ty))));
        } else if ty.is_pointer() && b"sp".contains(&letter) {
            calls.add(&format, Some(value));
            return Ok(());
        } else if lanes > 1 {
            value = self.reusable(value, steps)?;
        }
        let scalar = match ty.scalar() {
            Some(Scalar::Double) if is_float => Scalar::Double,
            _ if is_float => Scalar::Float,
            _ => Scalar::integer(if letter == b'p' { 8 } else { size }, b"dic".contains(&letter)),
        };
        for lane in 0..lanes {
            let part = if lanes > 1 { self.select_lanes(value, vec![lane], span) } else { value };
            let part = self.cast(part, Type::Number(scalar, 1), span)?;
            calls.add(if lane > 0 { b"," } else { b"" }, None);
            calls.add(&format, Some(self.cast(part, Type::Number(scalar.promoted(), 1), span)?));
        }
        Ok(())
    }
}
