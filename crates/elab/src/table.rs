//! A persistent map in an arena, for scopes and environments.
//!
//! It is a list, newest first, as nearly all are short. One that grows long also keeps a search tree.

use std::hash::{BuildHasher, Hash};

use bumpalo::Bump;
use rustc_hash::FxBuildHasher;

/// Up to this length, walking the list is quicker than keeping a tree.
const SHORT: u32 = 24;

#[derive(Clone, Copy)]
pub struct Table<'q, Key, Item>(Option<&'q Entry<'q, Key, Item>>);

struct Entry<'q, Key, Item> {
    key: Key,
    item: Item,
    /// Counting this one.
    length: u32,
    rest: Table<'q, Key, Item>,
    /// Holds the newest entry of `rest` for each key, unless `rest` is short.
    index: Tree<'q, Key, Item>,
}

/// Each bit of a key's hash chooses the way down from a node that has another key.
type Tree<'q, Key, Item> = Option<&'q Node<'q, Key, Item>>;

struct Node<'q, Key, Item> {
    entry: &'q Entry<'q, Key, Item>,
    below: [Tree<'q, Key, Item>; 2],
}

impl<Key, Item> Default for Table<'_, Key, Item> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<Key, Item> Table<'_, Key, Item> {
    pub const EMPTY: Self = Table(None);
}

impl<'q, Key: Copy + Eq + Hash, Item> Table<'q, Key, Item> {
    pub fn with(self, arena: &'q Bump, key: Key, item: Item) -> Self {
        let length = self.0.map_or(0, |last| last.length);
        let index = self.0.filter(|_| length >= SHORT).and_then(|last| last.indexed(arena));
        Table(Some(arena.alloc(Entry { key, item, length: length + 1, rest: self, index })))
    }

    /// The newest item with this key.
    pub fn get(self, key: Key) -> Option<&'q Item> {
        let last = self.0?;
        if last.index.is_none() || last.key == key {
            return self.iter().find(|entry| entry.0 == key).map(|entry| entry.1);
        }
        let (mut node, mut bits) = (last.index?, FxBuildHasher.hash_one(key));
        while node.entry.key != key {
            (node, bits) = (node.below[bits as usize & 1]?, bits.rotate_right(1));
        }
        Some(&node.entry.item)
    }

    /// Newest first, with those that others hide.
    pub fn iter(self) -> impl Iterator<Item = (Key, &'q Item)> {
        std::iter::successors(self.0, |entry| entry.rest.0).map(|entry| (entry.key, &entry.item))
    }
}

impl<'q, Key: Copy + Eq + Hash, Item> Entry<'q, Key, Item> {
    /// The tree of this entry and the rest.
    fn indexed(&'q self, arena: &'q Bump) -> Tree<'q, Key, Item> {
        let rest = self.index.or_else(|| self.rest.0?.indexed(arena));
        self.inserted(arena, rest, FxBuildHasher.hash_one(self.key))
    }

    fn inserted(&'q self, arena: &'q Bump, tree: Tree<'q, Key, Item>, bits: u64) -> Tree<'q, Key, Item> {
        let mut copy = Node { entry: self, below: tree.map_or([None; 2], |node| node.below) };
        if let Some(other) = tree.filter(|node| node.entry.key != self.key) {
            let side = bits as usize & 1;
            (copy.entry, copy.below[side]) =
                (other.entry, self.inserted(arena, other.below[side], bits.rotate_right(1)));
        }
        Some(arena.alloc(copy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_version_keeps_its_newest_items() {
        let (arena, mut versions) = (Bump::new(), vec![Table::EMPTY]);
        for item in 0..200 {
            versions.push(versions[item].with(&arena, item % 70, item));
        }
        for (length, table) in versions.into_iter().enumerate() {
            for key in 0..71 {
                assert_eq!(table.get(key).copied(), (0..length).rfind(|item| item % 70 == key));
            }
        }
    }
}
