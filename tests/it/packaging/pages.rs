//! The pages that the registries publish.

use std::fs;

use xtask::names::REPOSITORY;
use xtask::workspace::root;

use super::fixtures::listing;

fn is_inner(page: &str) -> bool {
    page.ends_with(".md") && (page.starts_with("guides/") || page.starts_with("resources/"))
}

#[test]
fn every_link_leads_to_a_published_page_or_to_a_file_of_the_repository() {
    let docs = root().join("docs").canonicalize().unwrap();
    let front = ["index.md", "_index.md", "installation-configuration.md"];
    let (mut checked, mut broken) = (0, Vec::new());
    for page in
        listing(&docs).iter().filter(|page| is_inner(page) || front.contains(&page.as_str()))
    {
        let text = fs::read_to_string(docs.join(page)).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        for rest in prose.split("](").skip(1) {
            let target = rest.split([')', '#', ' ']).next().unwrap();
            let works = if let Some(path) = target.strip_prefix(REPOSITORY) {
                root().join(path.split_once("/main/").map_or("", |(_, path)| path)).exists()
            } else if target.is_empty() || target.contains(':') {
                continue;
            } else {
                let file = docs.join(page).with_file_name(target).canonicalize();
                let file =
                    file.ok().and_then(|file| Some(file.strip_prefix(&docs).ok()?.to_owned()));
                is_inner(page) && file.is_some_and(|file| is_inner(&file.to_string_lossy()))
            };
            checked += 1;
            broken.extend((!works).then(|| format!("{page}: {target}")));
        }
    }
    assert!(checked > 0 && broken.is_empty(), "mend these, or run codegen: {broken:#?}");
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
