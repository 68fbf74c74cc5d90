//! The chips and CANN releases that can be simulated.

use std::str::FromStr;

/// A line of chips that share their runtime behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// The inference chips of the Atlas 300I series.
    Ascend310P,
    /// Atlas A2.
    Ascend910B,
    /// Atlas A3.
    #[allow(non_camel_case_types)]
    Ascend910_93,
}

/// A chip's sizes and limits, from the vendor's platform descriptions.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chip {
    /// The SoC name, as `aclrtGetSocName` gives it.
    pub name: &'static str,
    /// The line that it belongs to.
    pub family: Family,
    /// AI (cube) cores.
    pub cube_cores: u32,
    /// Vector cores.
    pub vector_cores: u32,
    /// AI CPUs.
    pub ai_cpus: u32,
    /// Bytes of device memory.
    pub memory: u64,
    /// Bytes of L2 cache.
    pub l2_bytes: u64,
    /// Bytes of each core's unified buffer.
    pub unified_buffer_bytes: u64,
    /// The AI cores' clock.
    pub megahertz: u32,
    /// The NPU architecture number.
    pub architecture: u32,
    /// Streams per device, default streams included.
    pub max_streams: usize,
    /// How many of those a context takes for itself.
    pub streams_per_context: usize,
    /// Hardware events per device.
    pub max_events: usize,
    /// Tasks that a stream holds before a submission has to wait.
    pub queue_depth: usize,
}

impl Chip {
    /// The default chip.
    pub const ASCEND_910B3: Chip = Chip {
        name: "Ascend910B3",
        family: Family::Ascend910B,
        cube_cores: 20,
        vector_cores: 40,
        ai_cpus: 6,
        memory: 64 << 30,
        l2_bytes: 192 << 20,
        unified_buffer_bytes: 192 << 10,
        megahertz: 1800,
        architecture: 2201,
        max_streams: 1984,
        streams_per_context: 1,
        max_events: 65536,
        queue_depth: 2013,
    };

    /// The 910B with all its cores.
    pub const ASCEND_910B1: Chip = Chip {
        name: "Ascend910B1",
        cube_cores: 24,
        vector_cores: 48,
        megahertz: 1850,
        ..Self::ASCEND_910B3
    };

    /// An A3 chip.
    pub const ASCEND_910_9382: Chip = Chip {
        name: "Ascend910_9382",
        family: Family::Ascend910_93,
        megahertz: 1800,
        ..Self::ASCEND_910B1
    };

    /// The inference chip.
    pub const ASCEND_310P3: Chip = Chip {
        name: "Ascend310P3",
        family: Family::Ascend310P,
        cube_cores: 8,
        vector_cores: 7,
        ai_cpus: 7,
        memory: 24_000_000_000,
        l2_bytes: 16 << 20,
        unified_buffer_bytes: 256 << 10,
        megahertz: 1060,
        architecture: 2002,
        max_streams: 1024,
        streams_per_context: 2,
        max_events: 1023,
        queue_depth: 2042,
    };

    /// Every chip that can be simulated.
    pub const ALL: &'static [Chip] =
        &[Self::ASCEND_910B3, Self::ASCEND_910B1, Self::ASCEND_310P3, Self::ASCEND_910_9382];

    /// Whether this is a 310P, which differs from the others in most that depends on the chip.
    pub(crate) fn is_310p(&self) -> bool {
        self.family == Family::Ascend310P
    }

    /// The overflow mode that a device opens with.
    pub(crate) fn saturation(&self) -> acl_sys::rtFloatOverflowMode_t {
        match self.is_310p() {
            true => acl_sys::rtFloatOverflowMode_t::RT_OVERFLOW_MODE_SATURATION,
            false => acl_sys::rtFloatOverflowMode_t::RT_OVERFLOW_MODE_INFNAN,
        }
    }

    /// Finds a chip by name, in any case, with or without the leading `Ascend`.
    pub(crate) fn named(text: &str) -> Result<&'static Chip, String> {
        let matches = |chip: &&Chip| {
            [chip.name, chip.name.trim_start_matches("Ascend")]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(text))
        };
        Self::ALL.iter().find(matches).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|chip| chip.name).collect();
            format!("expected one of {}", names.join(", "))
        })
    }
}

/// A CANN release, which decides what symbols exist and how a few of them behave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// CANN 9.1, the default.
    V9_1,
    /// CANN 8.1.
    V8_1,
    /// A release in which the calls that CANN has since removed or stubbed still work.
    Legacy,
}

impl FromStr for Release {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "9.1" | "9.1.0" => Ok(Self::V9_1),
            "8.1" | "8.1.0" | "8.1.rc1" => Ok(Self::V8_1),
            "legacy" => Ok(Self::Legacy),
            _ => Err("expected 9.1, 8.1 or legacy"),
        }
    }
}

impl Release {
    /// Whether the simulated library exports `function`.
    pub(crate) fn has(self, function: acl_sys::Function) -> bool {
        function.is_simulator_only()
            || function.is_in(match self {
                Self::V9_1 => acl_sys::Release::V9_1,
                Self::V8_1 => acl_sys::Release::V8_1,
                Self::Legacy => acl_sys::Release::Legacy,
            })
    }
}
