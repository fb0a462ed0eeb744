//! The bytes of a string.

use std::ops::{Deref, Range};
use std::rc::Rc;

/// A shorter slice is as quick to copy.
const SHORTEST_VIEW: usize = 256;

#[derive(Clone, Debug)]
pub enum Text {
    /// Bytes that can grow at either end in amortised constant time, so `piece ^ go rest` is as cheap as `done ^ piece`.
    Owned { buffer: Vec<u8>, start: usize },
    /// At least half of an owned text. Walking a string by slices so copies no more than its length in all.
    View(Rc<Text>, Range<usize>),
}

impl Text {
    /// A part that is in range, if it is long enough to share the bytes of the whole.
    pub fn view(text: &Rc<Text>, part: Range<usize>) -> Option<Text> {
        let (whole, start) = match &**text {
            Text::Owned { .. } => (text, 0),
            Text::View(whole, range) => (whole, range.start),
        };
        let is_long = part.len() >= SHORTEST_VIEW.max(whole.len() / 2);
        is_long.then(|| Text::View(whole.clone(), start + part.start..start + part.end))
    }

    /// Whether changing it would first copy it.
    pub fn is_shared(text: &Rc<Text>) -> bool {
        Rc::strong_count(text) > 1 || matches!(&**text, Text::View(whole, _) if Rc::strong_count(whole) > 1)
    }

    /// A view takes over the bytes that it looks at, or copies them if something else has them too.
    fn owned(&mut self) -> (&mut Vec<u8>, &mut usize) {
        if let Text::View(whole, range) = self {
            *self = match Rc::get_mut(whole) {
                Some(Text::Owned { buffer, start }) => {
                    buffer.truncate(*start + range.end);
                    Text::Owned { buffer: std::mem::take(buffer), start: *start + range.start }
                }
                _ => self.to_vec().into(),
            };
        }
        let Text::Owned { buffer, start } = self else { unreachable!("a view was just replaced") };
        (buffer, start)
    }

    pub fn append(&mut self, bytes: &[u8]) {
        let (buffer, start) = self.owned();
        // What slices have dropped from the front is let go once it is most of the buffer.
        if *start > 3 * (buffer.len() - *start) {
            buffer.drain(..std::mem::take(start));
        }
        buffer.extend_from_slice(bytes);
    }

    pub fn prepend(&mut self, bytes: &[u8]) {
        let (buffer, start) = self.owned();
        if *start < bytes.len() {
            let room = bytes.len() + buffer.len();
            buffer.splice(..*start, std::iter::repeat_n(0, room));
            *start = room;
        }
        *start -= bytes.len();
        buffer[*start..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl From<Vec<u8>> for Text {
    fn from(buffer: Vec<u8>) -> Text {
        Text::Owned { buffer, start: 0 }
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Text::Owned { buffer, start } => &buffer[*start..],
            Text::View(whole, range) => &whole[range.clone()],
        }
    }
}
