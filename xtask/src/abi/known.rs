//! Where a vendor's header differs from ours on purpose.

use regex::Regex;

struct Known {
    /// The names that this covers, as a regular expression.
    names: &'static str,
    /// Their shapes that it excuses, as a regular expression. Any other is still a difference.
    theirs: &'static str,
    /// Our shape, or [`UNDECLARED`].
    ours: &'static str,
    reason: &'static str,
}

pub const UNDECLARED: &str = "not declared";
const STACK_BUFFER: &str = "(rtBinHandle, u32, u32, u32, u32, **void, *u32) -> i32";

const KNOWN: &[Known] = &[
    Known {
        names: "rtGetLastError|rtPeekAtLastError",
        theirs: r"\(\) -> i32",
        ours: "(rtLastErrLevel_t) -> i32",
        reason: "rtGetLastError and rtPeekAtLastError took no level before CANN 8.1; `Api` offers both forms",
    },
    Known {
        names: "rtGetStackBuffer",
        theirs: r"\(rtBinHandle, u32, u32, \*\*void, \*u32\) -> i32",
        ours: STACK_BUFFER,
        reason: "rtGetStackBuffer took five parameters before CANN 9.0; `Api` offers both forms",
    },
    Known {
        names: "rtGetStackBuffer",
        theirs: r"\(rtBinHandle, u32, u32, u32, u16, \*\*void, \*u32\) -> i32",
        ours: STACK_BUFFER,
        reason: "rtGetStackBuffer is declared with a 16-bit coreId but defined with 32 bits; passing 32 suits both",
    },
    Known {
        names: r"RT_ERROR_\w+",
        theirs: r"\d{1,3}",
        ours: UNDECLARED,
        reason: "the small RT_ERROR_* values were dropped in 2020; every deployed CANN returns ACL_ERROR_RT_*",
    },
    Known {
        names: "FEATURE_TYPE_RSV|FEATURE_TYPE_END",
        theirs: "[2-4]",
        ours: "5",
        reason: "FEATURE_TYPE_RSV and FEATURE_TYPE_END mark the ends of enums that have grown",
    },
    Known {
        names: "RT_GET_DEV_MSG_RESERVE",
        theirs: "2",
        ours: "3",
        reason: "RT_GET_DEV_MSG_RESERVE marks the end of an enum that has grown",
    },
    Known {
        names: "RT_INVALID_FLAG",
        theirs: "-1",
        ours: "2147483647",
        reason: "RT_INVALID_FLAG was 0xFFFFFFFF in early releases",
    },
    Known {
        names: "ACL_MINOR_VERSION",
        theirs: r"\d+",
        ours: "17",
        reason: "ACL_MINOR_VERSION counts releases",
    },
];

/// Why `name` may have these two shapes, if it may.
pub fn reason(name: &str, ours: &str, theirs: &str) -> Option<&'static str> {
    let matches = |pattern, text| {
        let whole = Regex::new(&format!("^(?:{pattern})$"));
        whole.expect("the table's patterns are valid").is_match(text)
    };
    let applies = |known: &&Known| {
        known.ours == ours && matches(known.names, name) && matches(known.theirs, theirs)
    };
    KNOWN.iter().find(applies).map(|known| known.reason)
}
