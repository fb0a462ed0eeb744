//! Reads the definitions of `ffi`'s types: descriptions of operations, and the libraries to link.

use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use heff_backend_c::foreign::{CType, Foreign, include};
use heff_build::native::Options;
use heff_elab::{Effect, Program, Type};
use heff_eval::{Machine, Value};
use heff_ir::Precision;
use heff_resolve::{DefinitionId, ModuleId};

/// The definitions in a module that have the type of that name from `ffi`.
fn definitions_of_type(program: Program, module: ModuleId, name: &str) -> Vec<DefinitionId> {
    let modules = program.modules();
    let imports =
        |wanted: &DefinitionId| modules[module].imports.iter().any(|import| import.module == Some(wanted.module));
    let Some(wanted) = modules.in_library("ffi", name).filter(imports) else { return vec![] };
    let values = modules[module].ids().filter(|id| modules[*id].type_body().is_none());
    values.filter(|id| program.has_type(*id, wanted)).collect()
}

fn text(value: &Value) -> Result<String> {
    Ok(value.text()?)
}

fn c_type(machine: &Machine, value: &Value) -> Result<CType> {
    Ok(match (machine.tag(value)?, value.fields()) {
        ("CInteger", [name]) => CType::Integer(text(name)?),
        ("CPointer", [pointee, release]) => CType::Pointer { pointee: text(pointee)?, release: text(release)? },
        ("CDouble", _) => CType::Double,
        ("CBool", _) => CType::Bool,
        ("CString", _) => CType::String,
        ("CText", _) => CType::Text,
        ("COwnedString", _) => CType::OwnedString,
        ("CBytes", _) => CType::Bytes,
        ("COwnedBytes", _) => CType::OwnedBytes,
        _ => CType::Void,
    })
}

fn function(machine: &Machine, value: &Value) -> Result<Foreign> {
    let [name, parameters, result] = value.fields() else { bail!("the library's `ffi` is not heff's own") };
    Ok(Foreign {
        function: text(name)?,
        parameters: parameters.items().map(|parameter| c_type(machine, parameter)).collect::<Result<_>>()?,
        result: result.fields().first().map(|result| c_type(machine, result)).transpose()?,
        sets_errno: machine.tag(result)? != "Gives",
    })
}

/// The arguments of a type, if it is this one of the library's.
fn applied<'t>(program: Program, ty: &'t Type, module: &str, name: &str) -> Option<&'t [Type]> {
    let Type::Declared(id, arguments) = ty else { return None };
    (program.modules().in_library(module, name) == Some(*id)).then_some(arguments)
}

fn agrees(program: Program, described: &CType, ty: &Type) -> bool {
    match described {
        CType::Integer(_) => *ty == Type::Int,
        CType::Double => *ty == Type::Float(Precision::Double),
        CType::String | CType::Text | CType::OwnedString => *ty == Type::String,
        CType::Bool => applied(program, ty, "builtin", "Bool").is_some(),
        CType::Void => applied(program, ty, "builtin", "Unit").is_some(),
        CType::Bytes | CType::OwnedBytes => applied(program, ty, "prelude", "Bytes").is_some(),
        CType::Pointer { .. } => matches!(ty, Type::Declared(id, _) if program.constructors(*id).1.is_empty()),
    }
}

/// Compares a description with the fields of its tag.
fn check_fields(program: Program, foreign: &Foreign, fields: &[Type]) -> Result<()> {
    let (last, given) = fields.split_last().context("the tag has no field for its answer")?;
    let expected = foreign.parameters.len();
    ensure!(
        given.len() == expected,
        "it has {expected} arguments, but the tag has {} before its last field",
        given.len()
    );
    for (position, (described, ty)) in (1..).zip(foreign.parameters.iter().zip(given)) {
        ensure!(
            agrees(program, described, ty),
            "argument {position} is described as {described:?}, but its field is not"
        );
    }
    let result = foreign.result.as_ref().unwrap_or(&CType::Void);
    let answers = match last {
        Type::Variable(_) => !foreign.sets_errno && *result == CType::Void,
        Type::Function { parameter, result: answer, .. } if matches!(**answer, Type::Variable(_)) => {
            match (foreign.sets_errno, applied(program, parameter, "prelude", "Either")) {
                (true, Some([error, value])) => {
                    applied(program, error, "ffi", "Errno").is_some() && agrees(program, result, value)
                }
                (true, _) => false,
                (false, _) => agrees(program, result, parameter),
            }
        }
        _ => false,
    };
    let shape = if foreign.sets_errno { " inside `Either Errno`" } else { "" };
    ensure!(answers, "its result is described as {result:?}{shape}, but the tag's last field does not take that");
    Ok(())
}

/// The C for the described operations of a module's effects.
pub fn provider(program: Program, module: ModuleId, effects: &[Effect]) -> Result<String> {
    let source = &program.modules()[module];
    let mut code = String::new();
    for id in definitions_of_type(program, module, "Described") {
        let place = || format!("`{}` in {}", program.modules()[id].name.text, source.source.path);
        let types = source.ids().filter(|id| program.modules()[*id].type_body().is_some());
        let tags: Vec<_> = types.flat_map(|id| program.constructors(id).1).collect();
        let mut machine = Machine::new(&program);
        let described = machine.evaluate(program.global(id)).with_context(place)?;
        let [headers, operations] = described.fields() else { continue };
        code += "\n#include \"foreign.h\"\n";
        for header in headers.items() {
            code += &include(&text(header)?).map_err(|why| anyhow!(why)).with_context(place)?;
        }
        for operation in operations.items() {
            let [tag, foreign] = operation.fields() else { continue };
            let (tag, foreign) = (text(tag)?, function(&machine, foreign)?);
            let wrong = || format!("{} disagrees with the operation `{tag}`", place());
            let is_operation =
                |own: &heff_ir::Tag| own.family.kind == heff_ir::FamilyKind::Operations && own.variant().name == tag;
            let mut namesakes = tags.iter().filter(|(own, _)| is_operation(own)).peekable();
            namesakes.peek().context("the module has no such operation").with_context(wrong)?;
            namesakes.try_for_each(|(_, fields)| check_fields(program, &foreign, fields)).with_context(wrong)?;
            let hosts = effects.iter().filter(|effect| effect.module == module).flat_map(|effect| &effect.operations);
            for host in hosts.filter(|host| host.operation == tag) {
                code += &foreign.provide(host).map_err(|why| anyhow!(why)).with_context(place)?;
            }
        }
    }
    Ok(code)
}

/// Adds what every `Links` of the program asks for.
pub fn add_links(program: Program, options: &mut Options) -> Result<()> {
    let on_macos = options.target.as_ref().map_or(cfg!(target_os = "macos"), |target| target.contains("macos"));
    for id in program.modules().all().iter().flat_map(|module| definitions_of_type(program, module.id, "Links")) {
        let place = || format!("`{}` in {}", program.modules()[id].name.text, program.modules()[id.module].source.path);
        let links = Machine::new(&program).evaluate(program.global(id)).with_context(place)?;
        let lists: Vec<Vec<String>> =
            links.fields().iter().map(|list| list.items().map(text).collect()).collect::<Result<_>>()?;
        if let Some(name) = lists.iter().flatten().find(|name| name.is_empty() || name.starts_with('-')) {
            bail!("{} has {name:?}, which is not the name of a library", place());
        }
        let [packages, libraries, frameworks] = &lists[..] else { continue };
        if !packages.is_empty() {
            options.flags.extend(pkg_config("--cflags", packages).with_context(place)?);
            options.libraries.extend(pkg_config("--libs", packages).with_context(place)?);
        }
        options.libraries.extend(libraries.iter().map(|name| format!("-l{name}")));
        options
            .libraries
            .extend(frameworks.iter().filter(|_| on_macos).flat_map(|name| ["-framework".into(), name.clone()]));
    }
    Ok(())
}

fn pkg_config(flag: &str, packages: &[String]) -> Result<Vec<String>> {
    let output = Command::new("pkg-config").arg(flag).args(packages).output().context("cannot run pkg-config")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    shlex::split(&String::from_utf8_lossy(&output.stdout)).context("pkg-config's answer is malformed")
}
