//! The source keeps to the shape that the map of the code describes.

use std::{collections::BTreeMap, fs, path::Path};

use curling_tests::process::workspace;

fn source_of(module: &Path) -> String {
    match fs::read_dir(module) {
        Ok(folder) => folder.map(|entry| source_of(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(module.with_extension("rs")).unwrap_or_default(),
    }
}

/// The first name of each path that starts with `crate::`.
fn imports(source: &str) -> Vec<&str> {
    let lists = source.split("crate::").skip(1).map(|rest| rest.split(';').next().unwrap());
    let paths =
        lists.flat_map(|list| list.strip_prefix('{').map_or(vec![list], |list| list.split(',').collect()));
    paths.map(|path| path.trim().split("::").next().unwrap().trim_end_matches('}')).collect()
}

#[test]
fn no_module_of_the_server_imports_one_beside_or_above_it() {
    let root = workspace().join("server/src");
    let library = fs::read_to_string(root.join("lib.rs")).unwrap();
    let groups = library
        .split("\n\n")
        .map(|group| group.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')));
    let mut not_below = Vec::new();
    for group in groups {
        not_below.extend(group.clone());
        for module in group {
            let source = source_of(&root.join(module));
            assert!(!source.is_empty(), "{module}");
            for imported in imports(&source) {
                assert!(imported == module || !not_below.contains(&imported), "{module} imports {imported}");
            }
        }
    }
    assert!(not_below.contains(&"transport"));
}

#[test]
fn no_files_of_the_reader_or_the_binding_import_each_other_in_a_circle() {
    for folder in ["reader/src", "python/src"] {
        let files = fs::read_dir(workspace().join(folder)).unwrap().map(|entry| entry.unwrap().path());
        let mut left: BTreeMap<_, _> = files
            .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), source_of(&path)))
            .collect();
        while !left.is_empty() {
            let is_leaf = |source| imports(source).iter().all(|&imported| !left.contains_key(imported));
            let leaf = left.iter().find(|(_, source)| is_leaf(source)).map(|(name, _)| name.clone());
            left.remove(&leaf.unwrap_or_else(|| panic!("{folder} has a circle among {:?}", left.keys())));
        }
    }
}

#[test]
fn every_test_that_a_comment_names_exists() {
    let source = ["server/src", "client/src"].map(|folder| source_of(&workspace().join(folder))).concat();
    let words: Vec<_> = source.split_whitespace().filter(|word| !word.starts_with("//")).collect();
    let text = words.join(" ");
    let named: Vec<_> =
        text.split("Guarded by the test `").skip(1).filter_map(|rest| rest.split('`').next()).collect();
    assert!(!named.is_empty());
    let tests = source_of(&workspace().join("tests/e2e"));
    for name in named {
        assert!(tests.contains(&format!("fn {name}()")), "{name}");
    }
}
