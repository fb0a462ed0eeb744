//! The bytes of a string.

use std::ops::Deref;

/// Bytes that can grow at either end in amortised constant time, so `piece ^ go rest` is as cheap as `done ^ piece`.
#[derive(Clone, Debug, Default)]
pub struct Text {
    buffer: Vec<u8>,
    start: usize,
}

impl Text {
    pub fn append(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    pub fn prepend(&mut self, bytes: &[u8]) {
        if self.start < bytes.len() {
            let room = bytes.len() + self.len();
            let mut buffer = Vec::with_capacity(room + self.len());
            buffer.resize(room, 0);
            buffer.extend_from_slice(self);
            *self = Text { buffer, start: room };
        }
        self.start -= bytes.len();
        self.buffer[self.start..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl From<Vec<u8>> for Text {
    fn from(buffer: Vec<u8>) -> Text {
        Text { buffer, start: 0 }
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.buffer[self.start..]
    }
}
