//! Why CANN could not be loaded, and what to do about it.

use core::fmt;
use std::path::PathBuf;

/// Why CANN could not be loaded. Its text names the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// No install was found.
    NotFound {
        /// The folders that were searched, in order.
        tried: Vec<PathBuf>,
    },
    /// An environment variable names a folder that holds no CANN.
    WrongVariable {
        /// The variable.
        variable: &'static str,
        /// Its value.
        value: PathBuf,
        /// The folders under it that were searched.
        tried: Vec<PathBuf>,
    },
    /// A library of the install needs one that cannot be found, most often the driver's.
    MissingDependency {
        /// The library that was found.
        library: PathBuf,
        /// The name of the one that was not.
        dependency: String,
    },
    /// The library is one of CANN's link-time stubs, whose functions do nothing.
    Stub {
        /// The stub.
        library: PathBuf,
    },
    /// The process already uses a library of the same name from another install.
    MixedInstalls {
        /// The library of the chosen install.
        library: PathBuf,
        /// The one in use.
        loaded: PathBuf,
    },
    /// The library is damaged, is for another CPU, or was refused by the system.
    Unusable {
        /// The library.
        library: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound { tried } => write!(
                f,
                "CANN was not found. Set ASCEND_HOME_PATH to its folder or, to run without an NPU, \
                 turn on feature `sim` of ascend-acl-rs. {}",
                Tried(tried)
            ),
            Self::WrongVariable { variable, value, tried } => write!(
                f,
                "{variable} is {value:?}, which holds no CANN. Set it to the folder that has \
                 lib64, such as /usr/local/Ascend/cann, or unset it. {}",
                Tried(tried)
            ),
            Self::MissingDependency { library, dependency } => {
                let fix = if dependency == super::linker::DRIVER {
                    "That is the NPU driver: install it or, in a container, mount \
                     /usr/local/Ascend/driver from the host. To run without an NPU, turn on \
                     feature `sim` of ascend-acl-rs"
                } else {
                    "Source the install's set_env.sh, or add that library's folder to LD_LIBRARY_PATH"
                };
                let library = library.display();
                write!(f, "found {library}, but its dependency {dependency} is missing. {fix}")
            }
            Self::Stub { library } => write!(
                f,
                "{} is a link-time stub, which cannot run anything (its calls return 100039). Take \
                 its folder out of LD_LIBRARY_PATH, and set ASCEND_HOME_PATH to the real install",
                library.display()
            ),
            Self::MixedInstalls { library, loaded } => write!(
                f,
                "cannot use {}: this process has already loaded {}, of another CANN install. Make \
                 ASCEND_HOME_PATH and LD_LIBRARY_PATH name the same one",
                library.display(),
                loaded.display()
            ),
            Self::Unusable { library, cause } => {
                write!(f, "cannot load {}: {cause}", library.display())
            }
        }
    }
}

impl std::error::Error for LoadError {}

struct Tried<'a>(&'a [PathBuf]);

impl fmt::Display for Tried<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Looked for {} in:", super::install::ENTRY_LIBRARIES.join(" and "))?;
        self.0.iter().try_for_each(|dir| write!(f, "\n  {}", dir.display()))
    }
}
