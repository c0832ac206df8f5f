//! Picks the functions that a first configuration gates: the user's own, which work and do not wait.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use avrprof_image::{Binding, Content, Function, Image};
use avrprof_isa::{Addressing, Class, Instruction, Op, port};
use avrprof_report::{Address, Report};
use avrprof_run::coverage::is_toolchains;

/// Code that has run less often than this has not been polling.
const FEWEST_POLLS: u64 = 1000;

/// avr-libc's functions, for a file that does not say where its code came from. Those that start
/// with an underscore need no listing.
const LIBRARY: &str = "abort abs acos asin atan atan2 atof atoi atol bsearch calloc cbrt ceil cos \
    cosh div do_rand do_random dtoa_prf dtostre dtostrf exit exp fabs fclose fdevopen fdim fgetc fgets \
    floor fma fmax fmin fmod fprintf fputc fputs fread free frexp fscanf fwrite getchar gets hypot \
    inverse isalnum isalpha isdigit isinf islower isnan isspace isupper isxdigit itoa labs ldexp ldiv log \
    log10 longjmp lrint lround ltoa malloc memchr memcmp memcpy memmove memset modf pow printf putchar \
    puts qsort rand random realloc round scanf setjmp sin sinh snprintf sprintf sqrt square srand srandom \
    sscanf strcasecmp strcat strchr strcmp strcpy strdup strlcat strlcpy strlen strncasecmp strncat strncmp \
    strncpy strnlen strrchr strrev strstr strtod strtok strtol strtoul swapfunc tan tanh tolower toupper \
    trunc ultoa ungetc utoa vfprintf vfscanf vsnprintf vsprintf";
const LIBRARY_PREFIXES: [&str; 5] =
    ["__", "_exit", "eeprom_read_", "eeprom_write_", "eeprom_update_"];

/// Those that ran and returned, the costliest first, down to a hundredth of that one.
pub(crate) fn working<'a>(image: &Image, report: &'a Report) -> Vec<&'a str> {
    let waited = waited_cycles(report);
    let mut functions = Vec::from_iter(report.functions.iter().filter_map(|function| {
        let waited = waited.get(&*function.name).copied().unwrap_or(0);
        let works = !function.interrupt
            && function.calls > function.unfinished_calls
            && 2 * waited < function.total_cycles;
        let is_users =
            image.functions().named(&function.name).is_some_and(|it| is_users(image, it));
        (works && is_users).then(|| (&*function.name, function.total_cycles - waited))
    }));
    functions.sort_by_key(|&(_, cycles)| Reverse(cycles));
    let least = functions.first().map_or(0, |&(_, cycles)| cycles / 100);
    functions.into_iter().filter(|&(_, cycles)| cycles >= least).map(|(name, _)| name).collect()
}

/// The global ones that did not run.
pub(crate) fn idle<'a>(image: &'a Image, report: &Report) -> impl Iterator<Item = &'a str> {
    let ran = HashSet::<&str>::from_iter(report.functions.iter().map(|function| &*function.name));
    let is_global = |function: &Function| {
        function.symbol.is_some_and(|index| image.symbols()[index].binding != Binding::Local)
    };
    let idle = image.functions().iter().filter(move |it| is_global(it) && !ran.contains(&*it.name));
    idle.filter(|function| is_users(image, function)).map(|function| &*function.name)
}

fn is_users(image: &Image, function: &Function) -> bool {
    let name = &*function.name;
    let is_librarys = match image.line_at(function.start) {
        Some(line) => is_toolchains(line.file),
        None => LIBRARY.split(' ').any(|known| known == name.trim_end_matches("_P")),
    };
    // The whole program's cases are called `program` and `output`.
    let is_reserved = ["main", "program", "output"].contains(&name)
        || LIBRARY_PREFIXES.iter().any(|it| name.starts_with(it));
    function.content == Content::Code && function.symbol.is_some() && !is_librarys && !is_reserved
}

/// The cycles that each function, or what it called, spent polling.
fn waited_cycles(report: &Report) -> HashMap<&str, u64> {
    let mut code = HashMap::<&str, Vec<&Address>>::new();
    report.addresses.iter().for_each(|it| code.entry(&it.function).or_default().push(it));
    code.retain(|_, code| polls(code));
    let nodes = &report.call_tree.nodes;
    let (mut by_node, mut by_function) = (vec![0; nodes.len()], HashMap::new());
    for (index, node) in nodes.iter().enumerate().rev() {
        let waited =
            by_node[index] + if code.contains_key(&*node.function) { node.self_cycles } else { 0 };
        node.parent.into_iter().for_each(|parent| by_node[parent as usize] += waited);
        *by_function.entry(&*node.function).or_default() += waited;
    }
    by_function
}

/// Whether the usual path through a function reads fixed places, and neither changes anything nor
/// works through any data. A wait for a flag does that, and so does a test that finds nothing to do.
fn polls(code: &[&Address]) -> bool {
    let most = code.iter().map(|it| it.count).max().unwrap_or(0);
    let usual = || code.iter().filter(|it| 2 * it.count > most).filter_map(|it| it.instruction());
    let looks = |it: Instruction| {
        it.class() == Class::Load || matches!(it.op, Op::In | Op::Sbic | Op::Sbis)
    };
    let works = |it: Instruction| match it.class() {
        Class::Store | Class::Mul => true,
        Class::Load => {
            it.direct_address().is_none()
                && it.pointer().is_none_or(|(_, mode)| mode != Addressing::Displaced)
        }
        _ => {
            matches!(it.op, Op::Sbi | Op::Cbi)
                || it.op == Op::Out && ![port::SREG, port::SPL, port::SPH].contains(&(it.k as u8))
        }
    };
    most >= FEWEST_POLLS && usual().any(looks) && !usual().any(works)
}
