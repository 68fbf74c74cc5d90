//! What nearly every part of the simulator needs.

pub(crate) use std::ffi::{c_char, c_void};
pub(crate) use std::sync::Arc;

pub(crate) use acl_sys::*;
pub(crate) use parking_lot::{Mutex, RwLock};

pub(crate) use crate::arguments::{Out, non_null, non_null_rt};
pub(crate) use crate::engine::*;
pub(crate) use crate::error::{Error, Result, bail, ensure};
pub(crate) use crate::handles::Handles;
pub(crate) use crate::memory::{self, Access, DeviceMemory, Location};
pub(crate) use crate::profile::{Chip, Family, Release};
pub(crate) use crate::sanitizer::Kind;
pub(crate) use crate::settings::{chip, release};
pub(crate) use crate::thread::user_code;
