//! The code keeps the layout that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::support::project_path;

/// Each module of a crate by its path, such as `crate::bus::memory`, with its code.
struct Crate(BTreeMap<String, String>);

impl Crate {
    fn read(&mut self, folder: &Path, prefix: &str) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let module = match path.file_stem().unwrap().to_str().unwrap() {
                "lib" | "mod" => prefix.to_owned(),
                name => format!("{prefix}::{name}"),
            };
            if path.is_dir() {
                self.read(&path, &module);
            } else if path.extension() == Some("rs".as_ref()) {
                let text = fs::read_to_string(path).unwrap();
                let lines = text.lines().take_while(|&line| line != "#[cfg(test)]");
                let code = lines.map(|line| line.split("//").next().unwrap());
                self.0.insert(module, code.collect::<Vec<_>>().join(" "));
            }
        }
    }

    /// The paths into this crate that `module` names, each with whether it is only re-exported.
    fn paths(&self, module: &str) -> Vec<(String, bool)> {
        let mut found = Vec::new();
        for statement in self.0[module].split(';') {
            let is_export = statement.contains("pub use ") || statement.contains("pub(crate) use ");
            // `a::{b, c::d}` gives `a::b` and `a::c::d`.
            let mut prefixes = vec![String::new()];
            let is_in_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
            for piece in statement.split_inclusive(|c| !is_in_path(c)) {
                let word = piece.trim_end_matches(|c| !is_in_path(c));
                let path = prefixes.last().unwrap().clone() + word;
                if piece.ends_with("::{") {
                    prefixes.push(path);
                } else if !word.is_empty() && path.contains("::") {
                    found.extend(self.absolute(module, &path).map(|path| (path, is_export)));
                }
                if piece.ends_with('}') && prefixes.len() > 1 {
                    prefixes.pop();
                }
            }
        }
        found
    }

    fn absolute(&self, module: &str, path: &str) -> Option<String> {
        match path.split_once("::") {
            Some(("crate", _)) => Some(path.to_owned()),
            Some(("super", rest)) if !rest.starts_with("super") => {
                Some(format!("{}::{rest}", module.rsplit_once("::")?.0))
            }
            Some(("super", rest)) => self.absolute(module.rsplit_once("::")?.0, rest),
            Some(("self", rest)) => Some(format!("{module}::{rest}")),
            Some((child, _)) if self.0.contains_key(&format!("{module}::{child}")) => {
                Some(format!("{module}::{path}"))
            }
            _ => None,
        }
    }

    /// The module that defines what `path` names.
    fn definer(&self, path: &str) -> String {
        let modules =
            self.0.keys().filter(|it| format!("{path}::").starts_with(&format!("{it}::")));
        let module = modules.max_by_key(|module| module.len()).unwrap();
        let item = path[module.len()..].split("::").nth(1);
        let mut exports = self.paths(module).into_iter().filter(|&(_, is_export)| is_export);
        let source = exports.find(|(other, _)| other.rsplit("::").next() == item);
        source.map_or(module.clone(), |(source, _)| self.definer(&source))
    }

    /// The modules that lie on a circle of imports, or import one that does.
    fn tangled(&self) -> BTreeMap<String, BTreeSet<String>> {
        let imports = |module: &String| {
            let used = self.paths(module).into_iter().filter(|&(_, is_export)| !is_export);
            let others = used.map(|(path, _)| self.definer(&path)).filter(|other| other != module);
            (module.clone(), others.collect::<BTreeSet<_>>())
        };
        let mut left: BTreeMap<_, _> = self.0.keys().map(imports).collect();
        while let Some(leaf) = left.iter().find(|it| it.1.is_empty()).map(|it| it.0.clone()) {
            left.remove(&leaf);
            left.values_mut().for_each(|imports| _ = imports.remove(&leaf));
        }
        left
    }
}

#[test]
fn no_module_imports_one_that_imports_it_back() {
    let mut circular = Crate(BTreeMap::new());
    circular.0.insert("crate".into(), "mod a; mod b; pub use b::{B, C};".into());
    circular.0.insert("crate::a".into(), "use crate::B;".into());
    circular.0.insert("crate::b".into(), "fn f() { super::a::g() }".into());
    assert_eq!(Vec::from_iter(circular.tangled().into_keys()), ["crate::a", "crate::b"]);

    for folder in fs::read_dir(project_path("crates")).unwrap().map(|entry| entry.unwrap().path()) {
        let mut modules = Crate(BTreeMap::new());
        modules.read(&folder.join("src"), "crate");
        assert_eq!(modules.tangled(), BTreeMap::new(), "in {}", folder.display());
    }
}

#[test]
fn reports_and_their_formats_know_no_simulator() {
    for (name, expected) in [("report", &["isa"][..]), ("render", &["isa", "report"])] {
        let manifest =
            fs::read_to_string(project_path(&format!("crates/{name}/Cargo.toml"))).unwrap();
        let lines = manifest.lines().take_while(|&line| line != "[dev-dependencies]");
        let ours = lines.filter_map(|line| line.strip_prefix("avrprof-")?.split('.').next());
        assert_eq!(Vec::from_iter(ours), expected, "{name}");
    }
}
