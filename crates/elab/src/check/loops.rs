//! `while` and `for`, which become local functions that call themselves last.

use heff_syntax::ast::{self, Block, Condition, Expr, Statement, StatementKind};

use super::Checker;
use super::flow::{Flow, Jump, Next};
use super::monad::Monad;
use super::scope::Scope;
use crate::term::{Dynamic, Let, Match, Pattern, Row, Sort, Term, Variable};
use crate::value::Value;

/// The positions of the fields of `Iterate`.
const ELEMENT: u32 = 0;
const START: u32 = 2;
const NEXT: u32 = 3;

impl<'q> Checker<'q> {
    fn target(&self, flow: Flow<'q>, label: Variable, leading: &[Term<'q>], slots: &'q [Variable]) -> Next<'q> {
        Next::Jump(self.alloc(Jump { label, leading: self.slice(leading), value: None, slots, layers: flow.layers }))
    }

    fn recursive(&self, variable: Variable, function: Term<'q>, body: Term<'q>) -> Term<'q> {
        Term::Let(self.alloc(Let { variable, value: (Sort::Small, function), recursive: true, body }))
    }

    /// A loop's first turn is taken when its computation is run, as the others are, and not when it is made.
    fn when_run(&mut self, flow: Flow<'q>, span: heff_base::Span, start: Term<'q>) -> Term<'q> {
        if !matches!(flow.monad, Monad::Computation(_)) {
            return start;
        }
        let binders = ["", "handler", "next"].map(|name| self.small_binder(name));
        let run = self.call(start, &[binders[1], binders[2]].map(|binder| Term::Variable(binder.variable)), None, span);
        let result = self.result_type(flow.answer);
        self.call(self.lambda_term(&binders, run), &[Term::Dynamic(&Dynamic::Nothing)], result, span)
    }

    pub(super) fn while_loop(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        whole: Statement<'q>,
        condition: Expr<'q>,
        body: Block<'q>,
        next: Next<'q>,
    ) -> Term<'q> {
        let span = whole.span;
        let slots = self.slots(scope, flow, whole);
        let (again, done) = (self.variable("loop", Sort::Small), self.variable("done", Sort::Small));
        let targets = self.alloc((self.target(flow, done, &[], slots), self.target(flow, again, &[], slots)));
        let stop = self.slice(&[Statement { span, kind: &StatementKind::Break }]);
        let test = StatementKind::If { condition: Condition::Test(condition), then: body, otherwise: Some(stop) };
        let turn = self.slice(&[Statement { span, kind: self.alloc(test) }]);
        let inside = Flow { looping: Some(targets), ..flow };
        let function =
            self.label(scope, &[], slots, &mut |this, scope| this.statements(scope, inside, turn, targets.1));
        let after = self.label(scope, &[], slots, &mut |this, scope| this.leave(scope, flow, span, next, None));
        let start = self.leave(scope, flow, span, targets.1, None);
        let start = self.when_run(flow, span, start);
        self.let_term(done, (Sort::Small, after), self.recursive(again, function, start))
    }

    /// `collected` is the type of the list, if the loop gives one.
    pub(super) fn for_loop(
        &mut self,
        scope: Scope<'q>,
        flow: Flow<'q>,
        whole: Statement<'q>,
        (pattern, source, body): (ast::Pattern<'q>, Expr<'q>, Block<'q>),
        collected: Option<Value<'q>>,
        next: Next<'q>,
    ) -> Term<'q> {
        let span = whole.span;
        let Some(iterate) = self.known.iterate.and_then(|iterate| self.nominal(iterate)) else {
            return self.fail("E0308", span, "`for` needs the prelude's `Iterate`");
        };
        let (items, container) = self.infer(scope, source);
        let goal = self.goal(scope, source.span, self.library_type(self.known.iterate, &[container]));
        self.search(goal);
        self.progress();
        let instance = self.define(Sort::Theory, Term::Meta(goal.hole));
        let field = |this: &Self, index| Term::Project(this.alloc((Term::Variable(instance), iterate, index)));
        let element = self.value_of(field(self, ELEMENT));

        let slots = self.slots(scope, flow, whole);
        let [again, done, keep, item, advanced] =
            ["loop", "done", "keep", "", "cursor"].map(|name| self.variable(name, Sort::Small));
        let [cursor, gathered, finished, kept] =
            ["cursor", "gathered", "gathered", ""].map(|name| self.small_binder(name));
        // A loop that collects passes on what it has so far, in reverse.
        let so_far = |term| if collected.is_some() { vec![term] } else { vec![] };
        let onward = |this: &Self, term| {
            this.target(flow, again, &[vec![Term::Variable(advanced)], so_far(term)].concat(), slots)
        };
        let stop = self.target(flow, done, &so_far(Term::Variable(gathered.variable)), slots);
        let skip = onward(self, Term::Variable(gathered.variable));
        let inside = Flow { looping: Some(self.alloc((stop, skip))), ..flow };
        let value = collected.map(|list| self.arguments_of::<1>(span, self.known.list, list)[0]);

        let parameters = if collected.is_some() { &[cursor, gathered][..] } else { &[cursor] };
        let function = self.label(scope, parameters, slots, &mut |this, scope| {
            let end = if value.is_some() {
                Next::Jump(this.alloc(Jump { label: keep, leading: &[], value, slots, layers: flow.layers }))
            } else {
                skip
            };
            let mut turn = this.destructure(scope, item, element, pattern, &mut |this, scope| {
                this.statements(scope, inside, body, end)
            });
            if value.is_some() {
                let longer = this.library_tag(
                    this.known.list,
                    1,
                    &[kept, gathered].map(|binder| Term::Variable(binder.variable)),
                );
                let keeping = this.label(scope, &[kept], slots, &mut |this, scope| {
                    this.leave(scope, flow, span, onward(this, longer), None)
                });
                turn = this.let_term(keep, (Sort::Small, keeping), turn);
            }
            let step = this.call(field(this, NEXT), &[Term::Variable(cursor.variable)], None, span);
            let stopped = this.leave(scope, flow, span, stop, None);
            this.on_step(span, step, [item, advanced], [turn, stopped])
        });

        let parameters = if collected.is_some() { &[finished][..] } else { &[] };
        let after = self.label(scope, parameters, slots, &mut |this, scope| {
            let reverse = this.modules.in_library("list", "reverse").map_or(Term::Error, Term::Global);
            let list = this.call(reverse, &[Term::Variable(finished.variable)], None, span);
            let list = this.checked(span, list);
            this.leave(scope, flow, span, next, collected.map(|_| list))
        });
        let first = [
            vec![self.call(field(self, START), &[items], None, span)],
            so_far(self.library_tag(self.known.list, 0, &[])),
        ]
        .concat();
        let start = self.leave(scope, flow, span, self.target(flow, again, &first, slots), None);
        let start = self.when_run(flow, span, start);
        let looped = self.let_term(done, (Sort::Small, after), self.recursive(again, function, start));
        self.let_term(instance, (Sort::Theory, Term::Meta(goal.hole)), looped)
    }

    /// `case step of Just (item, cursor) -> …; _ -> …`
    fn on_step(
        &mut self,
        span: heff_base::Span,
        step: Term<'q>,
        bound: [Variable; 2],
        bodies: [Term<'q>; 2],
    ) -> Term<'q> {
        let [maybe, pair] = [self.known.maybe, self.known.pair].map(|data| self.hold(self.library_type(data, &[])));
        let pair =
            Pattern::Tag(pair, "MkPair", self.slice(&bound.map(|variable| Pattern::Bind(variable, &Pattern::Any))));
        let patterns = [Pattern::Tag(maybe, "Just", self.slice(&[pair])), Pattern::Any];
        let rows = self.slice(&patterns.map(|pattern| Row { span, patterns: self.slice(&[pattern]), guarded: false }));
        self.dynamic(Dynamic::Match(Match { subjects: self.slice(&[step]), rows, bodies: self.slice(&bodies) }))
    }
}
