//! State that an API family attaches to a world, a device or a context.

use std::any::Any;

use crate::prelude::*;

/// At most one value of each type.
#[derive(Default)]
pub(super) struct Extensions(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Extensions {
    pub(super) fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = self.0.lock();
        let found = values
            .iter()
            .find(|value| value.is::<T>())
            .and_then(|value| value.clone().downcast().ok());
        found.unwrap_or_else(|| {
            let value = Arc::<T>::default();
            values.push(value.clone());
            value
        })
    }

    pub(super) fn clear(&self) {
        let values = std::mem::take(&mut *self.0.lock());
        drop(values);
    }
}
