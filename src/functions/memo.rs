//! Remembers what a pattern compiles to, since most calls use the same one for every row.

use std::cell::RefCell;
use std::rc::Rc;

use crate::base::Result;

const KEPT: usize = 64;

/// For a `thread_local`.
pub struct Memo<T>(RefCell<Vec<(String, Rc<T>)>>);

impl<T> Memo<T> {
    pub const fn new() -> Self {
        Memo(RefCell::new(Vec::new()))
    }

    pub fn get(&self, key: &str, make: impl FnOnce(&str) -> Result<T>) -> Result<Rc<T>> {
        let mut kept = self.0.borrow_mut();
        match kept.iter().position(|(known, _)| known == key) {
            Some(at) => kept[..=at].rotate_right(1),
            None => {
                kept.insert(0, (key.to_string(), Rc::new(make(key)?)));
                kept.truncate(KEPT);
            }
        }
        Ok(kept[0].1.clone())
    }
}
