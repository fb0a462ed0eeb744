//! Guessing which name was meant.

/// A file can have as many unknown names as known ones, so the work for each is bounded.
const MOST_CANDIDATES: usize = 2_000;
const MOST_COMPARED: usize = 16;
const LONGEST_NAME: usize = 100;

/// Which characters a name has, whatever their case. An edit changes at most two of these bits.
fn characters(name: &str) -> u128 {
    name.bytes().fold(0, |set, byte| set | 1 << (byte.to_ascii_lowercase() % 128))
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (allowed, own) = (name.len() / 3, characters(name));
    let mut likely: Vec<_> = (candidates.into_iter().take(MOST_CANDIDATES))
        .filter(|other| *other != name && other.len() <= LONGEST_NAME && other.len().abs_diff(name.len()) <= allowed)
        .map(|other| ((characters(other) ^ own).count_ones() as usize, other.len().abs_diff(name.len()), other))
        .filter(|&(differing, ..)| differing <= 2 * allowed)
        .collect();
    if likely.len() > MOST_COMPARED {
        likely.select_nth_unstable(MOST_COMPARED);
    }
    let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let compared = likely.into_iter().take(MOST_COMPARED).map(|(.., other)| (distance(other), other));
    compared.filter(|&(distance, _)| distance <= allowed).min().map(|(_, other)| other)
}
