//! Diagnostics for people, in the style of rustc, and for programs, as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::Mutex;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use heff_base::{Diagnostic, Lines, Span};
use heff_elab::Program;
use heff_resolve::{ModuleId, Origin, Platform, Source};
use heff_workspace::Workspace;
use rayon::prelude::*;

/// Past this many in one file, more only bury the first.
const MOST_SHOWN: usize = 100;

/// One command may check a module for several programs, and says what it finds there once.
static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// The diagnostics of each file that has any.
pub struct Findings<'p>(pub Vec<(&'p Source, Vec<Diagnostic>)>);

/// Checks the first `roots` modules and every other that is not the library's. With `to_run`, their code is kept.
pub fn check(program: Program<'_>, roots: usize, to_run: bool) -> Findings<'_> {
    let modules = program
        .modules()
        .all()
        .par_iter()
        .filter(|module| (module.id.0 as usize) < roots || module.source.origin != Origin::Library);
    Findings(
        modules
            .map(|module| {
                let mut found = program.check_module(module.id, to_run);
                if found.is_empty() {
                    found.extend(heff_workspace::manifest_error(module.source));
                }
                (module.source, found)
            })
            .filter(|(_, found)| !found.is_empty())
            .collect(),
    )
}

impl<'p> Findings<'p> {
    /// Adds the imports that the program at `root` cannot have on its platform.
    pub fn add_misplaced_imports(
        &mut self,
        program: Program<'p>,
        workspace: &Workspace,
        root: ModuleId,
        platform: Platform,
    ) {
        let found = platform.misplaced_imports(program.modules(), root, &|name| workspace.library.is_only_for_c(name));
        self.0.extend(found.into_iter().map(|(module, found)| (program.modules()[module].source, vec![found])));
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|(_, diagnostics)| diagnostics.iter().any(Diagnostic::is_error))
    }

    /// The modules that have errors, and those that import one at any depth.
    pub fn spoiled(&self, program: Program) -> BTreeSet<ModuleId> {
        let broken = self.0.iter().filter(|(_, found)| found.iter().any(Diagnostic::is_error));
        let broken: BTreeSet<_> = broken.map(|(source, _)| std::ptr::from_ref(*source)).collect();
        let (modules, mut importers) = (program.modules().all(), BTreeMap::<_, Vec<_>>::new());
        for module in modules {
            module.imports.iter().for_each(|import| importers.entry(import.module).or_default().push(module));
        }
        let mut work: Vec<_> =
            modules.iter().filter(|module| broken.contains(&std::ptr::from_ref(module.source))).collect();
        let mut spoiled = BTreeSet::new();
        while let Some(module) = work.pop() {
            spoiled.insert(module.id);
            work.extend(importers.remove(&Some(module.id)).unwrap_or_default());
        }
        spoiled
    }

    /// Keeps only the findings in these modules and in what they import.
    pub fn keep_those_of(&mut self, program: Program, modules: &[ModuleId]) {
        let reached = program.modules().reached(modules, |_| true);
        let kept: BTreeSet<_> = reached.into_iter().map(|module| std::ptr::from_ref(module.source)).collect();
        self.0.retain(|(source, _)| kept.contains(&std::ptr::from_ref(*source)));
    }

    /// Writes them to standard error.
    pub fn print(&self) {
        crate::progress::above(|| self.print_here());
    }

    fn print_here(&self) {
        for (source, diagnostics) in &self.0 {
            let diagnostics = without_repeats(diagnostics);
            for text in diagnostics.iter().take(MOST_SHOWN).map(|diagnostic| render(source, diagnostic)) {
                if PRINTED.lock().is_ok_and(|mut printed| printed.insert(text.clone())) {
                    anstream::eprintln!("{text}\n");
                }
            }
            if diagnostics.len() > MOST_SHOWN {
                anstream::eprintln!("{} has {} more\n", source.path, diagnostics.len() - MOST_SHOWN);
            }
        }
    }

    pub fn write_json(&self, out: &mut impl Write) -> std::io::Result<()> {
        for (source, diagnostics) in &self.0 {
            let lines = Lines::new(source.parsed.text());
            for found in diagnostics {
                let (line, column) = lines.position(found.span.start);
                let severity = if found.is_error() { "error" } else { "warning" };
                let object = serde_json::json!({
                    "path": source.path, "line": line, "column": column,
                    "severity": severity, "code": found.code, "message": found.message,
                });
                writeln!(out, "{object}")?;
            }
        }
        Ok(())
    }
}

/// One import mends every use of a name, so only the first is shown, with a count of the others.
fn without_repeats(diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
    let (mut shown, mut places) = (Vec::<(Diagnostic, usize)>::new(), BTreeMap::new());
    for diagnostic in diagnostics {
        let fix = diagnostic.fixes.first().map(|fix| (&diagnostic.message, fix.span.start, &fix.replacement));
        let place = fix.map_or(shown.len(), |fix| *places.entry(fix).or_insert(shown.len()));
        match shown.get_mut(place) {
            Some((_, others)) => *others += 1,
            None => shown.push((diagnostic.clone(), 0)),
        }
    }
    let counted = |(first, others): (Diagnostic, usize)| match others {
        0 => first,
        1 => first.note("the same goes for one more place in this file"),
        _ => first.note(format!("the same goes for {others} more places in this file")),
    };
    shown.into_iter().map(counted).collect()
}

/// With colours, which `anstream` takes out where they are not wanted.
fn render(source: &Source, diagnostic: &Diagnostic) -> String {
    let whole = source.parsed.text();
    let text = whole.strip_prefix('\u{feff}').unwrap_or(whole);
    let at = |offset: u32| text.floor_char_boundary((offset as usize).saturating_sub(whole.len() - text.len()));
    let range = |span: Span| at(span.start)..at(span.end);
    let related =
        diagnostic.related.iter().map(|(span, label)| AnnotationKind::Context.span(range(*span)).label(label));
    let primary = AnnotationKind::Primary.span(range(diagnostic.span)).label(diagnostic.label.as_deref());
    let snippet = Snippet::source(text).path(&source.path).annotation(primary).annotations(related);
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let group = (level.primary_title(&diagnostic.message).id(diagnostic.code).element(snippet))
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)))
        .elements(diagnostic.fixes.iter().map(|fix| Level::HELP.message(&fix.title)));
    Renderer::styled().render(&[group])
}
