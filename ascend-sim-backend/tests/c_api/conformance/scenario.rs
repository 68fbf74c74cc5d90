//! Runs one scenario: calls separated by `;`, each of which prints one result.
//!
//! A result is the return value, then `:` and the printed outputs, where `-` is one left untouched.
//!
//! | Notation | Meaning |
//! |---|---|
//! | `12`, `-1`, `0x20`, `NULL`, `"text"` | literals; enums go by their number |
//! | `&x`, `x=f()`; `x`, `x+64` | store an output or a returned pointer; use it |
//! | `?i`, `?q`, `?s`, `?f`, `?h`; `_` | print a 32-bit or 64-bit output, a string, a float's sign, a handle's variable; print nothing |
//! | `heap1`, `heap2`, `self`, `cb` | ordinary host memory; the main thread's id; a callback that counts its calls |
//! | `thread{...}` | run calls on a new thread, and join it |
//! | `callbacks()`, `sleep(ms)`, `fill(p,v)`, `byte(p)` | the count of `cb`; pause; set 64 host bytes; read one |
//! | `f2h(bits)`, `h2f(bits)`, `h2f_range`, `f2h_range`, `f2h_ties` | see `float16` |

use std::any::type_name;
use std::ffi::{CStr, CString, c_void};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use std::{mem, thread};

use super::float16;

const UNTOUCHED: u64 = 0xa5a5_a5a5_a5a5_a5a5;

static CALLBACKS: AtomicU32 = AtomicU32::new(0);

extern "C" fn count_call(_: *mut c_void) {
    CALLBACKS.fetch_add(1, SeqCst);
}

/// Memory that C may keep a pointer to for the rest of the process.
fn leak(words: usize, value: u64) -> u64 {
    vec![value; words].leak().as_mut_ptr() as u64
}

/// # Safety
/// `address` is readable for a `T`.
unsafe fn peek<T>(address: u64) -> T {
    // SAFETY: the caller's promise.
    unsafe { (address as *const T).read() }
}

pub struct Scenario<'a> {
    rest: &'a str,
    /// Each variable's name, and the address of its value.
    variables: Vec<(&'a str, u64)>,
    results: Vec<String>,
}

impl<'a> Scenario<'a> {
    pub fn run(calls: &'a str) -> String {
        // SAFETY: it has no precondition.
        let this_thread = unsafe { libc::pthread_self() } as u64;
        let callback = count_call as *const () as u64;
        let predefined = [
            ("NULL", 0),
            ("heap1", leak(512, 0)),
            ("heap2", leak(512, 0)),
            ("self", this_thread),
            ("cb", callback),
        ];
        let variables = predefined.map(|(name, value)| (name, leak(1, value))).into();
        let mut scenario = Self { rest: calls, variables, results: Vec::new() };
        scenario.block();
        scenario.results.join(" ")
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, ends: &[char]) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(ends).expect("the scenario is cut short"));
        self.rest = rest;
        taken
    }

    fn block(&mut self) {
        while !self.rest.is_empty() && !self.eat("}") {
            if self.eat("thread{") {
                thread::scope(|scope| scope.spawn(|| self.block()).join()).unwrap();
            } else {
                let head = self.until(&['(']);
                let (target, name) = head
                    .split_once('=')
                    .map_or((None, head), |(target, name)| (Some(target), name));
                let result = self.call(name, target);
                self.results.push(result);
            }
            self.eat(";");
        }
    }

    fn call(&mut self, name: &str, target: Option<&'a str>) -> String {
        let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
        self.eat("(");
        while !self.eat(")") {
            let text = self.until(&[',', ')']);
            arguments.push(self.argument(text));
            outputs.extend(text.strip_prefix('?').zip(arguments.last().copied()));
            self.eat(",");
        }
        if let Some(result) = helper(name, &arguments) {
            return result;
        }
        let Some((value, kind)) = invoke(name, &arguments) else {
            return "MISSING".into();
        };
        let result = match kind {
            "()" => "void".into(),
            "u32" | "usize" => value.to_string(),
            _ if kind.ends_with("aclError") => (value as i32).to_string(),
            _ if value == 0 => "NULL".into(),
            _ if name == "aclGetRecentErrMsg" => "text".into(),
            _ if kind.starts_with("*const") => self.output("s", value),
            _ if target.is_some() => "ptr".into(),
            _ => self.variable_holding(value).unwrap_or("ptr").into(),
        };
        self.variables.extend(target.map(|target| (target, leak(1, value))));
        let outputs: Vec<_> =
            outputs.into_iter().map(|(kind, address)| self.output(kind, address)).collect();
        if outputs.is_empty() { result } else { format!("{result}:{}", outputs.join(",")) }
    }

    fn argument(&mut self, text: &'a str) -> u64 {
        match text.split_at(1) {
            ("?" | "_", _) => leak(32, UNTOUCHED),
            ("&", name) => {
                let place = leak(1, 0);
                self.variables.push((name, place));
                place
            }
            ("\"", _) => CString::new(text.trim_matches('"')).unwrap().into_raw() as u64,
            _ => text.split('+').map(|term| self.term(term)).sum(),
        }
    }

    fn term(&self, text: &str) -> u64 {
        if let Some(&(_, place)) = self.variables.iter().rfind(|(name, _)| *name == text) {
            // SAFETY: variables are never freed.
            return unsafe { peek(place) };
        }
        let number = text
            .strip_prefix("0x")
            .map_or_else(|| text.parse(), |hex| i128::from_str_radix(hex, 16));
        number.unwrap_or_else(|_| panic!("`{text}` is no number or variable")) as u64
    }

    fn variable_holding(&self, value: u64) -> Option<&str> {
        // SAFETY: variables are never freed.
        let holds = |&&(name, place): &&(&str, u64)| unsafe { peek::<u64>(place) } == value && (value != 0 || name == "NULL");
        self.variables.iter().rfind(holds).map(|(name, _)| *name)
    }

    fn output(&self, kind: &str, address: u64) -> String {
        // SAFETY: `address` is an output's 256 bytes, or a C string that the library returned.
        unsafe {
            match kind {
                "s" if peek::<u8>(address) != UNTOUCHED as u8 => {
                    format!("{:?}", CStr::from_ptr(address as _))
                }
                _ if peek::<u64>(address) == UNTOUCHED => "-".into(),
                "i" => peek::<i32>(address).to_string(),
                "q" => peek::<i64>(address).to_string(),
                "h" => self.variable_holding(peek(address)).unwrap_or("other").into(),
                "f" if peek::<f32>(address) > 0.0 => "pos".into(),
                "f" if peek::<f32>(address) < 0.0 => "neg".into(),
                "f" => "zero".into(),
                _ => panic!("there is no output kind `{kind}`"),
            }
        }
    }
}

fn helper(name: &str, arguments: &[u64]) -> Option<String> {
    match (name, arguments) {
        ("callbacks", []) => return Some(CALLBACKS.load(SeqCst).to_string()),
        // SAFETY: the scenario passes host memory.
        ("byte", &[address]) => return Some(unsafe { peek::<u8>(address) }.to_string()),
        // SAFETY: the scenario passes 64 bytes of host memory.
        ("fill", &[address, value]) => unsafe { (address as *mut u8).write_bytes(value as u8, 64) },
        ("sleep", &[millis]) => thread::sleep(Duration::from_millis(millis)),
        _ => return float16::helper(name, arguments),
    }
    Some(".".into())
}

/// # Safety
/// The low bytes of `word` are a valid `T`.
unsafe fn from_word<T>(word: Option<&u64>) -> T {
    assert!(size_of::<T>() <= size_of::<u64>());
    // SAFETY: the caller's promise. Ascend hosts are little-endian.
    unsafe { mem::transmute_copy(word.expect("an argument is missing")) }
}

fn to_word<T>(value: T) -> (u64, &'static str) {
    let mut word = 0u64;
    assert!(size_of::<T>() <= size_of_val(&word));
    // SAFETY: it fits, and C's results have no padding.
    unsafe { (&raw mut word).cast::<T>().write(value) };
    (word, type_name::<T>())
}

/// Calls a function with its own signature, and gives its result with that result's type.
fn invoke(name: &str, arguments: &[u64]) -> Option<(u64, &'static str)> {
    let (api, mut words) = (ascend_sim_backend::api(), arguments.iter());
    macro_rules! dispatch {
        ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
            // SAFETY: the simulator checks handles, and the scenario's other pointers are valid or null.
            unsafe {
                match name {
                    $(stringify!($name) => api.$name($(from_word::<$type>(words.next())),*).ok().map(to_word),)*
                    "aclAppLog" => api.aclAppLog().ok().map(|log| {
                        let [level, function, file, line, format] = [(); 5].map(|()| words.next());
                        log(from_word(level), from_word(function), from_word(file), from_word(line), from_word(format));
                        to_word(())
                    }),
                    _ => panic!("there is no function {name}"),
                }
            }
        };
    }
    acl_sys::for_each_function!(core, dispatch)
}
