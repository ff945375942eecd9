//! Sends a value that many tasks share once a connection, and after that by number.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use crate::BadMessage;

/// The sender's record of what the receiver's [`Slots`] hold.
pub struct Sent<T> {
    /// By address. The `Weak` keeps that address from being given to another value.
    slots: FxHashMap<usize, (u32, Weak<T>)>,
    free: Vec<u32>,
    sweep_at: usize,
}

impl<T> Default for Sent<T> {
    fn default() -> Self {
        Self { slots: FxHashMap::default(), free: Vec::new(), sweep_at: 0 }
    }
}

impl<T> Sent<T> {
    /// The slot of `value`, and the value itself if the receiver does not have it yet.
    pub fn slot<'a>(&mut self, value: &'a Arc<T>) -> (u32, Option<&'a T>) {
        let address = Arc::as_ptr(value).addr();
        if let Some(&(slot, _)) = self.slots.get(&address) {
            return (slot, None);
        }
        if self.free.is_empty() && self.slots.len() >= self.sweep_at {
            let dropped = self.slots.extract_if(|_, (_, value)| value.strong_count() == 0);
            self.free.extend(dropped.map(|(_, (slot, _))| slot));
            self.sweep_at = 2 * self.slots.len();
        }
        let slot = self.free.pop().unwrap_or(self.slots.len() as u32);
        self.slots.insert(address, (slot, Arc::downgrade(value)));
        (slot, Some(value))
    }
}

pub struct Slots<T>(Vec<Arc<T>>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Slots<T> {
    /// What is in `slot`, after `new` has been put there.
    pub fn get(&mut self, slot: u32, new: Option<T>) -> Result<Arc<T>, BadMessage> {
        let slot = slot as usize;
        match new.map(Arc::new) {
            Some(value) if slot == self.0.len() => self.0.push(value),
            Some(value) if slot < self.0.len() => self.0[slot] = value,
            _ => (),
        }
        self.0.get(slot).cloned().ok_or_else(|| BadMessage(format!("slot {slot} is empty")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_is_sent_once_and_slots_are_reused() {
        let (mut sent, mut slots) = (Sent::default(), Slots::default());
        let mut live: Vec<Arc<usize>> = (0..10).map(Arc::new).collect();
        let mut sendings = 0;
        for next in 10..1000 {
            live[next * 7 % 10] = Arc::new(next);
            for value in &live {
                let (slot, new) = sent.slot(value);
                sendings += usize::from(new.is_some());
                assert_eq!(slots.get(slot, new.copied()).unwrap(), *value);
            }
        }
        assert_eq!(sendings, 999);
        assert!(slots.0.len() <= 20);
        assert!(slots.get(500, Some(0)).is_err());
    }
}
