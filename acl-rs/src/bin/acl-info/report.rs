//! What was found, as text and as JSON.

use std::fmt;

use acl_rs::hardware::Properties;
use acl_rs::sys::{self, Api, Function, Group, Install, Release};
use acl_rs::{Backend, Device, MemoryInfo, Result};
use serde_json::{Value, json};

use crate::self_test::{Check, Verdict};

/// What a user would miss without each of these functions.
const FEATURES: [(Function, &str); 8] = [
    (Function::aclrtBinaryGetFunction, "kernels"),
    (Function::aclrtLaunchKernelWithHostArgs, "launches without an upload of their arguments"),
    (Function::aclrtGetFunctionSize, "kernel introspection, and waits for part of a stream"),
    (Function::aclmdlRICaptureBegin, "graph capture"),
    (Function::aclrtCreateLabel, "today's device-side branches and loops"),
    (Function::aclnnAdd, "built-in operators"),
    (Function::aclmdlLoadFromMem, ".om models"),
    (Function::HcclAllReduce, "HCCL"),
];

#[derive(Default)]
pub struct Report {
    backend: Option<&'static str>,
    install: Option<Install>,
    release: Option<Release>,
    /// Each feature that is absent, with the reason.
    lacks: Vec<(&'static str, String)>,
    missing_functions: Vec<&'static str>,
    devices: Vec<(u32, Result<(Properties, MemoryInfo)>)>,
    /// What stopped the survey.
    pub error: Option<acl_rs::Error>,
    pub self_test: Option<Vec<Check>>,
}

impl Report {
    pub fn gather() -> Self {
        let mut report = Self::default();
        report.error = report.survey().err();
        report
    }

    fn survey(&mut self) -> Result<()> {
        let backend = Backend::selected()?;
        self.backend = Some("simulator");
        if backend == Backend::Cann {
            self.backend = Some("cann");
            self.install = Install::find().ok();
        }
        let api = backend.api()?;
        if api.has(Function::ascendSimBlockAcquire) && backend == Backend::Cann {
            self.backend = Some("simulator, as a drop-in install");
        }
        self.note_gaps(api);
        let describe = |device: Device| Ok((device.properties()?, device.memory_info()?));
        self.devices = (0..Device::count()?)
            .map(|ordinal| (ordinal, Device::open(ordinal).and_then(describe)))
            .collect();
        Ok(())
    }

    fn note_gaps(&mut self, api: &Api) {
        self.release = Some(api.release());
        let reason =
            |(function, feature)| Some((feature, api.address(function).err()?.to_string()));
        self.lacks = FEATURES.into_iter().filter_map(reason).collect();
        let is_missing = |function: &&Function| {
            function.group() == Group::Core && function.is_in(Release::V9_1) && !api.has(**function)
        };
        self.missing_functions =
            sys::Function::ALL.iter().filter(is_missing).map(|function| function.name()).collect();
    }

    pub fn is_healthy(&self) -> bool {
        let failed = |check: &Check| matches!(check.verdict, Verdict::Failed(_));
        self.error.is_none()
            && !self.devices.is_empty()
            && self.devices.iter().all(|(_, device)| device.is_ok())
            && !self.self_test.iter().flatten().any(failed)
    }

    pub fn to_json(&self) -> Value {
        let error = |error: &acl_rs::Error| json!({"kind": format!("{:?}", error.kind()), "code": error.code(), "message": error.to_string()});
        let device = |(ordinal, device): &(u32, Result<(Properties, MemoryInfo)>)| match device {
            Ok((chip, memory)) => json!({
                "ordinal": ordinal, "name": chip.name, "cube_cores": chip.cube_cores, "vector_cores": chip.vector_cores,
                "memory_free": memory.free, "memory_total": memory.total,
            }),
            Err(failure) => json!({"ordinal": ordinal, "error": error(failure)}),
        };
        let check = |check: &Check| json!({"assumption": check.assumption, "result": check.verdict.word(), "detail": check.verdict.detail()});
        json!({
            "ok": self.is_healthy(),
            "sdk": env!("CARGO_PKG_VERSION"),
            "host": std::env::consts::ARCH,
            "backend": self.backend,
            "install": self.install.as_ref().map(|install| json!({
                "path": install.root().to_string_lossy(), "reason": install.origin().to_string(), "version": install.version(),
            })),
            "release": self.release.map(Release::name),
            "lacks": self.lacks.iter().map(|(feature, reason)| json!({"feature": feature, "reason": reason})).collect::<Value>(),
            "missing_functions": self.missing_functions,
            "devices": self.devices.iter().map(device).collect::<Value>(),
            "self_test": self.self_test.as_ref().map(|checks| checks.iter().map(check).collect::<Value>()),
            "error": self.error.as_ref().map(error),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "SDK:      ascend-acl-rs {} on {}",
            env!("CARGO_PKG_VERSION"),
            std::env::consts::ARCH
        )?;
        if let Some(backend) = self.backend {
            writeln!(f, "Backend:  {backend}")?;
        }
        if let Some(install) = &self.install {
            writeln!(f, "Install:  {}, {}", install.root().display(), install.origin())?;
            writeln!(f, "Version:  {}", install.version().as_deref().unwrap_or("not stated"))?;
        }
        if let Some(release) = self.release {
            writeln!(f, "Release:  {}, going by its functions", release.name())?;
        }
        for (feature, reason) in &self.lacks {
            writeln!(f, "Lacks:    {feature} ({reason})")?;
        }
        if !self.missing_functions.is_empty() {
            writeln!(
                f,
                "Lacks:    {} runtime functions of 9.1, which --json lists",
                self.missing_functions.len()
            )?;
        }
        for (ordinal, device) in &self.devices {
            let gib = |bytes: usize| bytes as f64 / f64::from(1 << 30);
            match device {
                Ok((chip, memory)) => {
                    writeln!(
                        f,
                        "Device {ordinal}: {}, {:.1} of {:.1} GiB free",
                        chip.name,
                        gib(memory.free),
                        gib(memory.total)
                    )
                }
                Err(error) => writeln!(f, "Device {ordinal}: error: {error}"),
            }?;
        }
        match &self.error {
            Some(error) => writeln!(f, "Error:    {error}")?,
            None if self.devices.is_empty() => {
                writeln!(f, "Error:    there is no device: check `npu-smi info`")?
            }
            None => {}
        }
        if let Some(checks) = &self.self_test {
            writeln!(f, "\nSelf-test:")?;
            for Check { assumption, verdict } in checks {
                let detail =
                    verdict.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
                writeln!(f, "  {:7} {assumption}{detail}", verdict.word())?;
            }
        }
        Ok(())
    }
}
