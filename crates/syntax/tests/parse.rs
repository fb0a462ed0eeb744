//! The shapes of trees, the errors, and what is left after one.

use heff_syntax::ast::{DeclarationKind, ExprKind, Literal};
use heff_syntax::{MAX_DEPTH, Parsed, lex};

/// The spans of all the nodes of a type, read from the tree's debug text.
fn spans(parsed: &Parsed, node: &str) -> Vec<(usize, usize)> {
    let tree = format!("{:?}", parsed.file().declarations);
    let span = |rest: &str| {
        let (start, rest) = rest.split_once(", end: ").unwrap();
        (start.parse().unwrap(), rest.split_once(' ').unwrap().0.parse().unwrap())
    };
    tree.split(&format!("{node} {{ span: Span {{ start: ")).skip(1).map(span).collect()
}

/// Checks that the nodes of a type that have several tokens are those between `‹` and `›`.
#[track_caller]
fn check_shape(node: &str, marked: &str) {
    let parsed = Parsed::new(marked.replace(['‹', '›'], ""));
    assert_eq!(parsed.diagnostics(), []);
    let mut marks = vec![];
    for (start, end) in spans(&parsed, node) {
        if lex(&parsed.text()[start..end]).count() > 1 {
            marks.extend([(start, '‹'), (end, '›')]);
        }
    }
    marks.sort();
    let mut text = parsed.text().to_string();
    marks.into_iter().rev().for_each(|(at, mark)| text.insert(at, mark));
    assert_eq!(text, marked);
}

/// Checks that the only diagnostic is at the text between `‹` and `›`.
#[track_caller]
fn check_error(marked: &str, code: &str, words: &str) {
    let parsed = Parsed::new(marked.replace(['‹', '›'], ""));
    let [diagnostic] = parsed.diagnostics() else { panic!("{:#?}", parsed.diagnostics()) };
    assert_eq!(diagnostic.span.range(), marked.find('‹').unwrap()..marked.find('›').unwrap() - '‹'.len_utf8());
    assert_eq!(diagnostic.code, code);
    assert!(diagnostic.message.contains(words), "{}", diagnostic.message);
}

#[test]
fn spacing_decides_signs_delays_and_fields() {
    check_shape("Expr", "x = ‹‹f ‹-1› ‹-‹p.x›› ‹~y›› - a-1›");
    check_shape("Expr", "x = ‹f ‹(‹-1›)› ‹(- 1)› ‹(‹a * 2› -)› ‹(`M.f` 2)› ‹b[‹g x›::16-little]› b ‹[]››");
    check_shape("Pattern", "f ‹all@‹(‹‹Just x› :: _›)›› ‹-1› ‹{a}› ‹{ a = b }› = 1");
}

#[test]
fn annotations_are_loosest_then_arrows_then_specialisation() {
    check_shape("Expr", "x = ‹f : ‹{a : Type} -> ‹{{‹h <: e›}} -> ‹‹‹S a› @ ‹{ R = a }›› -> ‹(‹a : T›)›››››");
    check_shape("Expr", "x = ‹case y of n | ‹any $ ‹\\z -> z›› -> ‹A -> B››");
}

#[test]
fn a_block_ends_at_a_shallower_line_or_at_what_was_opened_outside() {
    check_shape("Statement", "x = run do\n    ‹a\n     b›\n    ‹c d›\n  |> f");
    check_shape("Statement", "x = (do ‹a b›\n        ‹c d›, if do ‹e f› then g else h)");
    check_shape("Statement", "f x | a = do\n  ‹b c›\n    | d = e");
    check_shape("Statement", "x = do\n  ‹let a = 1 in\n  let b = 2 in\n  f a›\n  ‹c d›");
    check_shape("Statement", "x = f (\n do\n ‹a b›\n ‹c d›\n)");
    check_shape("Statement", "x = do\n  ‹with a := m\n       b := n do\n    ‹a := b››\n  ‹c d›");
    check_shape("Statement", "\u{feff}x = \"é\" $ do ‹a b›\r\n             ‹c d›\r\n");
}

#[test]
fn a_leading_else_ends_deeper_blocks_first() {
    check_shape("Statement", "x = do\n  ‹if a then\n    ‹if b then c›\n  else d›");
    check_shape("Statement", "x = do\n  ‹if a then ‹if b then c\n  else d››");
    check_shape("Statement", "x = do\n  ‹let Just y = if a then b else c\n    else ‹return 1››");
    check_shape("Statement", "x = do\n  ‹try\n    ‹try a\n    catch e -> b›\n  catch e -> c›");
}

#[test]
fn a_leading_where_joins_the_nearest_equation_left_of_it() {
    check_shape("Declaration", "‹f = do\n  a\n  where\n  ‹g = b\n    where ‹h = c››\n  ‹i = d››\n‹j = e›");
}

#[test]
fn module_and_test_are_ordinary_names() {
    let parsed = Parsed::new("module my-app.type.2d\nmodule x = 1\ntest x = 2\ntest x\n".into());
    assert_eq!(parsed.file().claim.unwrap().name.text, "my-app.type.2d");
    let kinds: Vec<_> = parsed.file().declarations.iter().map(|declaration| declaration.kind).collect();
    use DeclarationKind::{Equation, TestName};
    assert!(matches!(kinds[..], [Equation(_), Equation(_), TestName(_)]));
}

#[test]
fn literals_have_their_values() {
    let parsed = Parsed::new(r#"x = [-0xF_F, -1_0.5e-3, "\u{1F40D}\xFF\"\n", '\'']"#.into());
    let DeclarationKind::Equation(equation) = parsed.file().declarations[0].kind else { panic!() };
    let ExprKind::List(items) = equation.bodies[0].body.kind else { panic!() };
    assert!(matches!(
        items.iter().map(|item| *item.kind).collect::<Vec<_>>()[..],
        [
            ExprKind::Literal(Literal::Integer { negative: true, radix: 16, digits: "FF" }),
            ExprKind::Literal(Literal::Fraction("-10.5e-3")),
            ExprKind::Literal(Literal::String(b"\xF0\x9F\x90\x8D\xFF\"\n")),
            ExprKind::Literal(Literal::Rune('\'')),
        ]
    ));
}

#[test]
fn errors_name_their_cause() {
    check_error("x = n * ‹*› 2 * * 3", "E0150", "expected an expression, found `*`");
    check_error("x = 1 ‹+›\ny = 2", "E0150", "expected an expression after `+`");
    check_error("x = do\n  f ‹(›a\n  b", "E0150", "never closed");
    check_error("x = \"a‹\\d›\"", "E0150", "unknown escape");
    check_error("x = ‹\"a›\r\ny = 1", "E0150", "not closed");
    check_error("x = '‹\\u›{D800}'", "E0150", "scalar value");
    check_error("x = ‹1_›", "E0150", "malformed number");
    check_error("x = 1‹\u{a0}›+ 2", "E0150", "U+00A0");
    check_error("x = 1\n‹{-› {- -}", "E0150", "never closed");
    check_error("x = do\n\ta\n        ‹b›", "E0150", "tabs and spaces");
    check_error("x = do\n    a\n  ‹b›", "E0150", "unexpected `b`");
    check_error("x = f (\\y -> n ‹:=› y)", "E0203", "found `:=`");
    check_error("x = ‹let› a = 1\n    b", "E0150", "this `let` has no `in`");
    check_error("x = do\n  ‹while› a\n    b := 1", "E0150", "this `while` has no `do`");
    check_error("x ‹::› Int", "E0150", "expected `:`");
    check_error("-- Old line ends.‹\r›x = 1\r", "E0150", "CR alone");
    check_error("x = 1 + ‹break›", "E0203", "is a statement");
    check_error("x = 1\n‹import› a", "E0150", "imports must come before");
    check_error("import a\n‹module› m", "E0154", "must come first");
    check_error("module m (a ‹b›)", "E0154", "expected `)`");
    check_error("‹-- | >>> 1›\n\nx = 1", "W0151", "above no definition");
    check_error("-- >>> 1 ‹+›\nx = 1", "E0150", "expected an expression");
}

#[test]
fn an_error_spoils_one_declaration_and_keeps_the_rest_of_its_tree() {
    let text = "f x = do\n  a * * b\n  g x.\n  where\n  h = 1\nmutual\n  i = )\n  j = 1\nk = 2";
    let parsed = Parsed::new(text.into());
    let spoiled: Vec<_> = parsed.spoiled().iter().map(|span| &text[span.range()]).collect();
    assert_eq!(spoiled, ["f x = do\n  a * * b\n  g x.\n  where\n  h = 1", "i = )"]);
    assert_eq!(parsed.diagnostics().len(), 2);
    assert!(spans(&parsed, "Expr").iter().any(|&(start, end)| &text[start..end] == "x."));
    assert_eq!(spans(&parsed, "Declaration").len(), 6);
}

#[test]
fn doc_tests_and_watches_are_read_from_comments() {
    let text = "-- | Doc.\n-- | >>> f 1\n-- | [ 1\n-- | , 2]\n-- |\n-- | More.\nf = 1\n-- >>> f\n-- #fun\n-- >>> g\n";
    let parsed = Parsed::new(text.into());
    let examples = parsed.file().examples.iter().map(|example| {
        let expectation = example.expectation.map(|expected| (expected.text, expected.expression.is_some()));
        (example.is_doc_test, &text[example.expression.span.range()], expectation)
    });
    assert_eq!(
        examples.collect::<Vec<_>>(),
        [(true, "f 1", Some(("[ 1\n, 2]", true))), (false, "f", Some(("#fun", false))), (false, "g", None)]
    );
    assert_eq!(parsed.file().declarations[0].doc.unwrap().range(), 0..text.find("\nf =").unwrap());
}

#[test]
fn long_is_not_deep_and_too_deep_is_refused() {
    let errors = |before: &'static str, after: &'static str, count: u32| {
        let text = format!("x = {}y{}", before.repeat(count as usize), after.repeat(count as usize));
        let thread = std::thread::Builder::new().stack_size(256 << 20);
        thread.spawn(|| Parsed::new(text)).unwrap().join().unwrap().diagnostics().len()
    };
    assert_eq!(errors("a + ", " b", 10 * MAX_DEPTH), 0);
    for (before, after) in [("(", ")"), ("\\a -> ", ""), ("if a then b else ", ""), ("", ".a"), ("", " @ a")] {
        assert_eq!([errors(before, after, MAX_DEPTH - 10), errors(before, after, 3 * MAX_DEPTH)], [0, 1]);
    }
    assert_eq!(errors("do ", "", 3 * MAX_DEPTH), 1);
}

#[test]
fn damaged_text_is_lexed_whole_and_parsed_to_its_end() {
    let whole = include_str!("../../fmt/tests/cases/every_form.hf");
    let tokens: Vec<_> =
        lex(whole).map(|token| &whole[token.span.range()]).chain(["\"", "'", "{-", "é", "\t"]).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let start = random.usize(..tokens.len());
        let mut pieces = tokens[start..].iter().copied().take(random.usize(1..400)).collect::<Vec<_>>();
        for _ in 0..random.usize(..8) {
            let at = random.usize(..pieces.len());
            pieces[at] = if random.bool() { "" } else { tokens[random.usize(..tokens.len())] };
        }
        let text = pieces.concat().replace("{-", "{- -}") + "\nlast = 1";
        assert_eq!(lex(&text).map(|token| &text[token.span.range()]).collect::<String>(), text);
        let parsed = Parsed::new(text.clone());
        assert_eq!(
            parsed.diagnostics().iter().filter(|found| found.is_error()).count(),
            parsed.spoiled().len(),
            "{text}"
        );
        assert_eq!(parsed.file().declarations.last().unwrap().span.end as usize, text.len(), "{text}");
    }
}
