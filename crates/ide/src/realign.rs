//! Keeps a block together when an edit moves its first line sideways, as one before the `of` does here:
//!
//! ```text
//! size m = case m of Just n -> n
//!                    Nothing -> 0
//! ```

use std::collections::BTreeMap;

use heff_base::Span;
use heff_syntax::TokenKind::{Do, Mutual, Of, Try, Where, With};

use crate::text::tokens;

/// The changes of indentation that go with some edits, each of which replaces one token with another.
pub fn realigned(text: &str, edits: &BTreeMap<Span, String>) -> Vec<(Span, String)> {
    // The column of each open block that starts in the middle of a line, and how far it moves.
    let mut blocks: Vec<(usize, isize)> = vec![];
    let (mut changes, mut line, mut shift) = (vec![], 0, 0);
    let (mut previous_end, mut is_opened) = (0, false);
    for token in tokens(text) {
        let start = token.span.start as usize;
        if let Some(feed) = text[previous_end..start].rfind('\n') {
            line = previous_end + feed + 1;
            let indent = text[line..start].chars().count();
            while blocks.pop_if(|block| indent < block.0).is_some() {}
            shift = blocks.last().map_or(0, |block| block.1);
            let removed = Span::new(line as u32, (line + shift.min(0).unsigned_abs()) as u32);
            if shift != 0 && text.get(removed.range()).is_some_and(|old| old.trim().is_empty()) {
                changes.push((removed, " ".repeat(shift.max(0) as usize)));
            }
        } else if is_opened {
            blocks.push((text[line..start].chars().count(), shift));
        }
        shift += edits.get(&token.span).map_or(0, |new| new.len() as isize - token.span.range().len() as isize);
        (previous_end, is_opened) =
            (token.span.end as usize, matches!(token.kind, Do | Mutual | Of | Try | Where | With));
    }
    changes
}
