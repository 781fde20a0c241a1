//! The manual, and the pages that the registries publish.

use std::fs;

use xtask::names::REPOSITORY;
use xtask::workspace::root;

/// The rehearsal of a release runs this again after `cargo xtask rename`.
#[test]
fn no_link_or_anchor_is_dead() {
    assert_eq!(rig::codegen::links::dead(REPOSITORY).unwrap(), Vec::<String>::new());
}

#[test]
fn pulumis_front_page_has_the_sections_and_languages_that_its_registry_asks_for() {
    let page = fs::read_to_string(root().join("docs/_index.md")).unwrap();
    for section in ["Installation", "Example Usage", "Configuration"] {
        assert!(page.contains(&format!("\n## {section}\n")), "{section}");
    }
    for language in ["typescript", "python", "go", "csharp", "java", "yaml"] {
        let example = page.split(&format!("language {language} %}}}}\n\n```{language}\n")).nth(1);
        assert!(example.unwrap().split("```").next().unwrap().contains("ReadyRole"), "{language}");
    }
}
