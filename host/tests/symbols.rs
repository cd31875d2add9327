//! The names and places that are read from images of each compiler.

use std::path::Path;
use std::sync::Arc;

use object::{Object, ObjectSymbol};
use transom_host::symbols::{Declaration, Symbols};
use transom_host::toolchain::Build;

const PROGRAM: &str = "\
double grid[4];
__thread long mine[2];
typedef const struct { int a, b; } pair;
int main(int argc, char **argv)
{
    static short calls[3];
    pair table[2][3] = {{{0, 0}}};
    char varying[argc];
    {
        long inner = calls[argc];
        grid[1] = mine[1] = varying[0] = inner;
    }
#pragma omp parallel
    { int own = 1; grid[own] = 2; }
    return table[0][argc].a + !argv;
}
";

fn each_image(check: impl Fn(&Symbols, &object::File, &Path)) {
    let folder = tempfile::tempdir().unwrap();
    for (compiler, dwarf) in [("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5)] {
        if compiler == "clang" && std::process::Command::new(compiler).arg("-v").output().is_err() {
            eprintln!("skipped, since `clang` is not on PATH");
            continue;
        }
        for name in ["a b.c", "a b.cpp"] {
            let source = folder.path().join(name);
            std::fs::write(&source, PROGRAM).unwrap();
            let build = Build {
                sources: vec![source.clone()],
                flags: vec![format!("-gdwarf-{dwarf}").into()],
                compiler: Some(compiler.into()),
                ..Build::default()
            };
            let image: Arc<[u8]> = build.checked().unwrap().into();
            println!("{compiler}, DWARF {dwarf}, {name}");
            check(&Symbols::new(image.clone()), &object::File::parse(&*image).unwrap(), &source);
        }
    }
}

#[test]
fn lines_and_variables_are_as_in_the_source() {
    each_image(|symbols, elf, source| {
        let symbol =
            |part| elf.symbols().find(|symbol| symbol.name().unwrap().contains(part)).unwrap();
        for (name, len) in [("grid", 32), ("calls", 6)] {
            let start = symbol(name).address();
            let variable = symbols.global(start + len - 1).unwrap();
            assert_eq!((&*variable.name, variable.addresses), (name, start..start + len));
        }
        assert_eq!(&*symbols.thread_local(15).unwrap().name, "mine");
        assert_eq!(symbols.thread_local(16), None);
        let path = symbols.path(Declaration::Global(symbol("grid").address()), 16);
        assert_eq!(path.unwrap(), "[2]");

        let main = elf.symbol_by_name("main").unwrap();
        let mut code = main.address()..main.address() + main.size();
        let pc =
            code.find(|&pc| symbols.frames(pc).first().is_some_and(|at| at.line == 11)).unwrap();
        let frame = &symbols.frames(pc)[0];
        assert_eq!((frame.function.as_deref(), Path::new(&frame.path)), (Some("main"), source));
        assert!(!frame.is_system);

        let locals = symbols.locals(pc);
        let mut sizes: Vec<_> = locals.iter().map(|local| (&*local.name, local.len)).collect();
        sizes.retain(|(name, _)| !name.starts_with(['_', '.']));
        sizes.sort_unstable();
        assert_eq!(sizes, [("argc", 4), ("argv", 8), ("inner", 8), ("table", 48)]);
        let table = locals.iter().find(|local| &*local.name == "table").unwrap();
        assert_eq!(symbols.path(table.declaration, 44).unwrap(), "[1][2].b");
        let scope = locals.iter().find(|local| &*local.name == "inner").unwrap().scope.as_ref();
        let covers = |pc| scope.unwrap().iter().any(|range| range.contains(&pc));
        assert!(covers(pc) && !covers(main.address()));

        let in_region = |pc: &u64| symbols.locals(*pc).iter().any(|local| &*local.name == "own");
        assert!(elf.symbols().map(|symbol| symbol.address()).any(|pc| in_region(&pc)));
    });
}

#[test]
fn what_is_no_image_has_no_symbols() {
    let symbols = Symbols::new(Arc::from(&b"\x7fELF"[..]));
    assert!(symbols.frames(1).is_empty() && symbols.locals(1).is_empty());
    assert_eq!(symbols.global(1), None);
}
