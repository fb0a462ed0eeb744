//! Expressions.

use heff_base::Span;
use heff_syntax::TokenKind as T;
use heff_syntax::ast::{Argument, Arm, Binding, Condition, Expr, ExprKind, Segment, Setting};

use crate::writer::Writer;

impl Writer<'_> {
    pub fn expression(&mut self, expr: Expr) {
        match *expr.kind {
            ExprKind::Name(_)
            | ExprKind::Library { .. }
            | ExprKind::Tag(_)
            | ExprKind::Literal(_)
            | ExprKind::Hole
            | ExprKind::Abandon
            | ExprKind::Error => self.tokens(expr.span),
            ExprKind::Field(record, _) => {
                self.expression(record);
                self.tokens(expr.span);
            }
            ExprKind::Negate(operand) | ExprKind::Delay(operand) => {
                self.token();
                self.expression(operand);
            }
            ExprKind::Parenthesised(inner) => self.enclosed(|writer| writer.expression(inner)),
            ExprKind::Tuple(items) | ExprKind::List(items) => {
                self.listed(items, |writer, &item| writer.expression(item))
            }
            ExprKind::Apply(function, arguments) => self.application(function, arguments),
            ExprKind::Chain(first, links) => self.chain(expr, first, links),
            ExprKind::LeftSection(operand, operator) => self.enclosed(|writer| {
                writer.expression(operand);
                writer.space();
                writer.tokens(operator.span);
            }),
            ExprKind::RightSection(operator, operand) => self.enclosed(|writer| {
                writer.operator(operator);
                writer.expression(operand);
            }),
            ExprKind::Annotated(value, ty) => {
                self.indented(|writer| writer.expression(value));
                self.typed(ty);
            }
            ExprKind::Specialise(theory, fields) => {
                self.expression(theory);
                self.hanging(self.source.breaks_at_separator(fields.span), |writer| {
                    writer.word();
                    writer.expression(fields);
                });
            }
            ExprKind::Lambda(parameters, body) => self.lambda(parameters, body),
            ExprKind::Arrow(..) => self.aligned(|writer| writer.arrows(expr)),
            ExprKind::Let(binding, body) => self.aligned(|writer| writer.let_in(binding, body)),
            ExprKind::If(..) => self.aligned(|writer| writer.conditional(expr)),
            ExprKind::Case(subject, arms) => self.case(subject, arms, |writer, &body| writer.right_side(body)),
            ExprKind::Do(block) => {
                self.token();
                self.statements(block);
            }
            ExprKind::Perform(computation) => {
                let write = |writer: &mut Self| {
                    writer.word();
                    writer.expression(computation);
                };
                if self.at(T::OpenParen) { self.enclosed(write) } else { write(self) }
            }
            ExprKind::Record(settings) => self.listed(settings, Self::setting),
            ExprKind::Update(original, settings) => self.bracketed(settings.len() + 1, |writer, index| match index {
                0 => writer.expression(original),
                _ => writer.setting(&settings[index - 1]),
            }),
            ExprKind::RecordType(fields) => self.listed(fields, Self::field),
            ExprKind::SumType(variants) => {
                self.word();
                self.listed(variants, Self::variant);
            }
            ExprKind::Binary(segments) => self.segments(segments, Self::expression),
        }
    }

    /// Whether an expression starts beside what comes before it, and breaks only inside its last part.
    pub fn hugs(&self, expr: Expr) -> bool {
        match *expr.kind {
            ExprKind::Lambda(..) | ExprKind::Case(..) | ExprKind::Do(_) => true,
            ExprKind::Apply(_, arguments @ [earlier @ .., last]) => {
                self.is_open_ended(last.value)
                    && !self.is_application_broken(arguments)
                    && !earlier.iter().any(|argument| self.source.is_multiline(argument.value.span))
            }
            ExprKind::Chain(first, links @ [.., (operator, last)]) => {
                self.source.is_multiline(last.span)
                    && !self.source.is_multiline(first.span.to(operator.span))
                    && !self.is_chain_broken(links)
                    && self.is_open_ended(*last)
            }
            _ => false,
        }
    }

    /// Whether a last argument or operand may run over several lines while those before it share one.
    fn is_open_ended(&self, expr: Expr) -> bool {
        match *expr.kind {
            ExprKind::Do(_) => true,
            ExprKind::Parenthesised(inner) => self.is_open_ended(inner),
            _ => self.source.is_multiline(expr.span) && self.hugs(expr),
        }
    }

    /// What follows `=` or `->`, with the space before it.
    pub fn right_side(&mut self, body: Expr) {
        if self.hugs(body) && !self.at_break() {
            self.space();
            self.expression(body);
        } else {
            self.hanging(self.at_break(), |writer| writer.expression(body));
        }
    }

    /// `= e` or `:= e`, with the space before it.
    pub fn defined_as(&mut self, value: Expr) {
        self.space();
        self.token();
        self.right_side(value);
    }

    fn is_application_broken(&self, arguments: &[Argument]) -> bool {
        arguments.iter().any(|argument| match argument.name {
            Some(name) => self.source.starts_line(self.source.index(name.span.start) - 1),
            None => self.source.breaks_before(argument.value.span),
        })
    }

    fn application(&mut self, function: Expr, arguments: &[Argument]) {
        let is_broken = self.is_application_broken(arguments);
        let write = |writer: &mut Self, arguments: &[Argument]| {
            writer.expression(function);
            writer.indented(|writer| {
                for argument in arguments {
                    writer.line();
                    writer.argument(argument);
                }
            });
        };
        match arguments {
            [earlier @ .., last] if self.is_open_ended(last.value) => {
                self.hugging(is_broken, |writer| write(writer, earlier), |writer| writer.argument(last))
            }
            _ => self.group(is_broken, |writer| write(writer, arguments)),
        }
    }

    pub fn argument(&mut self, argument: &Argument) {
        if argument.name.is_none() {
            return self.expression(argument.value);
        }
        self.enclosed(|writer| {
            writer.token();
            writer.defined_as(argument.value);
        });
    }

    fn setting(&mut self, setting: &Setting) {
        while !self.at(T::Equals) && !self.at(T::End) {
            self.token();
        }
        self.defined_as(setting.value);
    }

    pub fn binding(&mut self, binding: &Binding) {
        self.pattern(binding.pattern);
        if let Some(ty) = binding.ty {
            self.typed(ty);
        }
        self.defined_as(binding.value);
    }

    fn let_in(&mut self, binding: &Binding, body: Expr) {
        self.group(self.source.breaks_at_separator(body.span), |writer| {
            writer.word();
            writer.binding(binding);
            if writer.source.is_multiline(binding.value.span) {
                writer.hard_line()
            } else {
                writer.space()
            }
            writer.token();
            writer.line();
            writer.expression(body);
        });
    }

    /// From `if` up to `then`.
    pub fn condition(&mut self, condition: &Condition) {
        self.word();
        self.indented(|writer| match condition {
            Condition::Test(test) => writer.expression(*test),
            Condition::Let(binding) => {
                writer.word();
                writer.binding(binding);
            }
        });
    }

    /// An `if`, and each `else if` after it.
    fn conditional(&mut self, whole: Expr) {
        let (mut branches, mut last, mut is_broken) = (vec![], whole, false);
        while let ExprKind::If(condition, then, otherwise) = *last.kind
            && (branches.is_empty() || !self.source.breaks_before(last.span))
        {
            branches.push((condition, then));
            is_broken |= self.source.breaks_at_separator(then.span) || self.source.breaks_at_separator(otherwise.span);
            last = otherwise;
        }
        self.group(is_broken, |writer| {
            for (index, &(condition, then)) in branches.iter().enumerate() {
                if index > 0 {
                    writer.space();
                }
                writer.condition(condition);
                writer.line();
                writer.token();
                writer.right_side(then);
                writer.line();
                writer.token();
            }
            writer.right_side(last);
        });
    }

    pub fn case<Body>(&mut self, subject: Expr, arms: &[Arm<Body>], body: impl Fn(&mut Self, &Body)) {
        self.word();
        self.indented(|writer| writer.expression(subject));
        self.space();
        self.token();
        self.block(arms, |writer, arm| {
            writer.pattern(arm.pattern);
            writer.guarded(arm.bodies, &body);
        });
    }

    pub fn segments<Value: Copy>(&mut self, segments: &[Segment<Value>], value: fn(&mut Self, Value)) {
        self.listed(segments, |writer, segment| {
            value(writer, segment.value);
            for argument in segment.parts.iter().filter_map(|part| part.argument) {
                writer.tokens(Span::new(0, argument.span.start));
                writer.expression(argument);
            }
            writer.tokens(segment.span);
        });
    }
}
