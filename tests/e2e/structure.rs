//! The server's imports point one way.

use std::{fs, path::Path};

use curling_tests::process::workspace;

fn source_of(module: &Path) -> String {
    match fs::read_dir(module) {
        Ok(folder) => folder.map(|entry| source_of(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(module.with_extension("rs")).unwrap_or_default(),
    }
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
            for import in source.split("crate::").skip(1).map(|rest| rest.split(';').next().unwrap()) {
                let paths = import.strip_prefix('{').map_or(vec![import], |list| list.split(',').collect());
                for imported in paths.iter().map(|path| path.trim().split("::").next().unwrap()) {
                    assert!(
                        imported == module || !not_below.contains(&imported),
                        "{module} imports {imported}"
                    );
                }
            }
        }
    }
    assert!(not_below.contains(&"transport"));
}
