//! What each thread is working on, so that a fault inside heff can be reported with its definition.

use std::cell::RefCell;

thread_local! {
    /// A line for each activity, innermost last.
    static ACTIVITIES: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Lasts until it is dropped.
pub struct Activity {
    before: usize,
}

impl Activity {
    pub fn start(doing: &str, module: &str, name: &str) -> Activity {
        ACTIVITIES.with_borrow_mut(|lines| {
            let before = lines.len();
            lines.extend(["\n", doing, " `", name, "` of `", module, "`"]);
            Activity { before }
        })
    }

    /// The innermost of this thread, such as ``checking `map` of `list` ``.
    pub fn current() -> Option<String> {
        ACTIVITIES.with(|lines| Some(lines.try_borrow().ok()?.rsplit_once('\n')?.1.to_owned()))
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        ACTIVITIES.with_borrow_mut(|lines| lines.truncate(self.before));
    }
}

#[cfg(test)]
mod tests {
    use super::Activity;

    #[test]
    fn the_innermost_activity_is_the_current_one() {
        let outer = Activity::start("checking", "list", "map");
        let inner = Activity::start("specialising", "co", "bind");
        assert_eq!(Activity::current().as_deref(), Some("specialising `bind` of `co`"));
        drop(inner);
        assert_eq!(Activity::current().as_deref(), Some("checking `map` of `list`"));
        drop(outer);
        assert_eq!(Activity::current(), None);
    }
}
