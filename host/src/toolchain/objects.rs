//! What can be told from object files and finished programs.

use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{
    LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, ReadRef, SectionKind,
};

use super::assembly;

type Elf<'a, R = &'a [u8]> = ElfFile64<'a, LittleEndian, R>;

/// Every instrumented file calls this from a constructor.
const SIGN_OF_HOOKS: &str = "__tsan_init";

/// The two ways to build a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// It can only be run.
    Plain,
    /// It reports its loads and stores, so it can be checked.
    Instrumented,
}

/// The flavour of the file at `path`, if it is a program that `transom cc` built.
pub fn flavour_of(path: &Path) -> Option<Flavour> {
    // Opening a pipe could wait for ever.
    let file = ReadCache::new(File::open(path.is_file().then_some(path)?).ok()?);
    let elf = Elf::parse(&file).ok()?;
    let flavour = if exports(&elf, SIGN_OF_HOOKS) { Flavour::Instrumented } else { Flavour::Plain };
    exports(&elf, "transom_main").then_some(flavour)
}

pub(super) fn has_main(image: &[u8]) -> bool {
    Elf::parse(image)
        .is_ok_and(|elf| elf.symbol_by_name("main").is_some_and(|main| main.is_definition()))
}

fn exports<'a, R: ReadRef<'a>>(elf: &Elf<'a, R>, name: &str) -> bool {
    elf.dynamic_symbols().any(|symbol| !symbol.is_undefined() && symbol.name() == Ok(name))
}

fn imports<'a>(elf: &Elf<'a>) -> impl Iterator<Item = &'a str> {
    elf.symbols().filter(|symbol| symbol.is_undefined()).filter_map(|symbol| symbol.name().ok())
}

/// The libraries, beyond libc and libm, that some objects call.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub cxx: bool,
    pub openmp: bool,
    pub atomics: bool,
    pub hooks: bool,
}

impl Needs {
    /// Adds those of an object or an archive. What is wrong with a file is for the linker to say.
    pub(super) fn add(&mut self, path: &Path) {
        let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
        let members = members(&bytes).into_iter().map(|(_, member)| member);
        let objects = members.chain([&bytes[..]]).filter_map(|object| Elf::parse(object).ok());
        for elf in objects.filter(|elf| elf.kind() == ObjectKind::Relocatable) {
            for name in imports(&elf) {
                let starts =
                    |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
                self.cxx |= starts(&["_Z", "__gxx_", "__cxa_", "__dynamic_cast"]);
                self.openmp |= starts(&["GOMP_", "__kmpc_", "omp_"]);
                self.atomics |= starts(&["__atomic_"]);
                self.hooks |= name == SIGN_OF_HOOKS;
            }
        }
    }
}

/// The name and bytes of each member, if `archive` is one that holds its members.
pub(super) fn members(archive: &[u8]) -> Vec<(&[u8], &[u8])> {
    let members = ArchiveFile::parse(archive).into_iter().flat_map(|archive| archive.members());
    members
        .map_while(Result::ok)
        .filter_map(|member| Some((member.name(), member.data(archive).ok()?)))
        .collect()
}

/// Whether an input of the linker brings code whose loads and stores the checker cannot see.
pub(super) fn has_unchecked_code(input: &[u8]) -> bool {
    // Linker scripts and archives only name code. Anything else, such as bitcode, may hold some.
    let is_list = || ArchiveFile::parse(input).is_ok() || str::from_utf8(input).is_ok();
    let Ok(elf) = Elf::parse(input) else { return !is_list() };
    let has_code = elf.sections().any(|section| {
        (section.kind() == SectionKind::Text && section.size() > 0)
            || section.name().is_ok_and(|name| name.starts_with(".gnu.lto_"))
    });
    // The compiler's own hooks leave accesses out. A partial link may join objects of both kinds.
    let has_hooks =
        elf.section_by_name(assembly::MARK).is_some() && !imports(&elf).any(assembly::is_replaced);
    elf.kind() == ObjectKind::Relocatable && has_code && !has_hooks
}
