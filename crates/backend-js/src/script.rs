//! Lines of JavaScript that remember the source they came from.

use heff_base::Lines;
use heff_ir::Place;
use heff_resolve::{ModuleId, Modules};

#[derive(Default)]
pub struct Script {
    pub(crate) text: String,
    /// One for each line. The default place is no place.
    places: Vec<Place>,
}

impl Script {
    pub(crate) fn placed(&mut self, line: &str, place: Place) {
        self.text.extend([line, "\n"]);
        self.places.push(place);
    }

    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        self.placed(line.as_ref(), Place::default());
    }

    pub(crate) fn lines(&mut self, text: &str) {
        text.split('\n').for_each(|line| self.line(line.trim_end_matches('\r')));
    }

    pub(crate) fn append(&mut self, other: Script) {
        self.text += &other.text;
        self.places.extend(other.places);
    }

    /// The script, which points to a source map of this name beside it.
    pub fn text(&self, map_name: &[u8]) -> String {
        let spell = |&byte: &u8| match byte {
            b'.' | b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        format!("{}//# sourceMappingURL={}\n", self.text, map_name.iter().map(spell).collect::<String>())
    }

    /// A source map, which holds the text of each source that it mentions.
    pub fn source_map(&self, modules: &Modules) -> String {
        let mut used: Vec<(u32, Lines)> = vec![];
        let (mut mappings, mut last) = (vec![], [0; 3]);
        for &place in &self.places {
            mappings.push(b'A');
            if place != Place::default() {
                let source = used.iter().position(|(module, _)| *module == place.module).unwrap_or_else(|| {
                    used.push((place.module, Lines::new(modules[ModuleId(place.module)].text())));
                    used.len() - 1
                });
                let (line, column) = used[source].1.position(place.offset);
                for (now, before) in [source, line - 1, column - 1].into_iter().zip(&mut last) {
                    vlq::encode(now as i64 - std::mem::replace(before, now as i64), &mut mappings)
                        .expect("a vector has room");
                }
            }
            mappings.push(b';');
        }
        let sources = || used.iter().map(|(module, _)| modules[ModuleId(*module)].source);
        let map = serde_json::json!({
            "version": 3,
            "sources": sources().map(|source| &source.path).collect::<Vec<_>>(),
            "sourcesContent": sources().map(|source| source.parsed.text()).collect::<Vec<_>>(),
            "names": [],
            "mappings": String::from_utf8_lossy(&mappings),
        });
        map.to_string()
    }
}
