//! What belongs to a whole process: the environment, `fork` and `exit`. Each case runs in a child.

use std::process::Command;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::support::*;

/// How a child ended.
struct Ended {
    status: Option<i32>,
    stderr: String,
}

/// Runs `program` in a copy of the calling test with these variables, once for each set of them.
/// In the child it does not return.
fn run<const N: usize>(environments: [&[(&str, &str)]; N], program: impl FnOnce()) -> [Ended; N] {
    const CHILD: &str = "SIMULATOR_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        program();
        std::process::exit(0);
    }
    environments.map(|variables| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("ASCEND_")) {
            command.env_remove(name);
        }
        let output = command
            .env(CHILD, "1")
            .env("RUST_BACKTRACE", "0")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        Ended {
            status: output.status.code(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    })
}

impl Ended {
    #[track_caller]
    fn assert(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{}", self.stderr);
    }

    #[track_caller]
    fn assert_silent(&self) {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
    }
}

fn racy_program() {
    ok!(aclrtSetDevice(0));
    let memory = fresh(64);
    fill(stream(), memory, 1, 64);
    fill(stream(), memory, 2, 64);
}

#[test]
fn findings_follow_the_switches_even_at_exit() {
    let [plain, fatal, off, traced, leaks] = run(
        [
            &[],
            &[("ASCEND_SIM_FATAL", " On ")],
            &[("ASCEND_SIM_SANITIZER", "0")],
            &[("RUST_BACKTRACE", "1")],
            &[("ASCEND_SIM_LEAKS", "1")],
        ],
        racy_program,
    );
    plain.assert(0, &["ascend-sim: race: write after write"]);
    assert!(!plain.stderr.contains("racy_program") && !plain.stderr.contains("leak"));
    fatal.assert(86, &["ascend-sim: race: "]);
    off.assert_silent();
    traced.assert(0, &["racy_program", "process.rs"]);
    leaks.assert(0, &["ascend-sim: leak: the 64-byte buffer"]);
}

#[test]
fn bad_settings_fail_every_call_and_say_why() {
    let bad = [
        ("ASCEND_SIM_SOC", "H100"),
        ("ASCEND_SIM_CANN", "7"),
        ("ASCEND_SIM_DEVICES", "65"),
        ("ASCEND_SIM_MEMORY", "lots"),
        ("ASCEND_SIM_SCHEDULE", "shuffle:x"),
        ("ASCEND_SIM_FATAL", "2"),
        ("ASCEND_SIM_PATIENCE", "-1"),
        ("ASCEND_SIM_LOOP_LIMIT", "1e6"),
        ("ASCEND_SIM_FAULTS", "aclrtMaloc:1:5"),
        ("ASCEND_SIM_TRACE", "/no/such/folder/trace.json"),
    ];
    let children = run(bad.each_ref().map(std::slice::from_ref), || {
        assert_ne!(call!(aclInit(null())), ACL_SUCCESS);
        assert_ne!(call!(aclrtSetDevice(0)), ACL_SUCCESS);
        assert!(Lease::new(1).is_err());
        eprintln!("text: {}", error_text());
    });
    for (child, (_, value)) in children.iter().zip(bad) {
        child.assert(0, &["cannot start"]);
        assert!(child.stderr.split_once("text: ").unwrap().1.contains(value));
    }
}

#[test]
fn settings_are_read_as_people_type_them() {
    let variables = [
        ("ASCEND_SIM_SOC", " 310p3"),
        ("ASCEND_SIM_CANN", "8.1.RC1"),
        ("ASCEND_SIM_DEVICES", "64 "),
        ("ASCEND_SIM_MEMORY", "1 MiB"),
        ("ASCEND_SIM_SCHEDULE", ""),
        ("ASCEND_SIM_FAULTS", "aclrtSetDevice:1:507033; Copy:1,"),
        ("ASCEND_SIM_TRACE", " "),
    ];
    let [child] = run([&variables], || {
        assert!(!api().has(Function::aclrtLaunchHostFunc));
        assert_eq!(call!(aclrtSetDevice(63)), ACL_ERROR_RT_DEV_SETUP_ERROR);
        ok!(aclrtSetDevice(63));
        let (mut free, mut total) = (0, 0);
        ok!(aclrtGetMemInfo(aclrtMemAttr::ACL_DDR_MEM, &mut free, &mut total));
        assert_eq!(total, 1 << 20);
        fill(null_mut(), fresh(8), 0, 8);
        assert_eq!(call!(aclrtSynchronizeDevice()), ACL_ERROR_RT_SYS_DMA);
    });
    child.assert_silent();
}

#[test]
fn a_310p_does_not_wait_for_an_event_of_another_device() {
    let [newer, older] = run([&[], &[("ASCEND_SIM_SOC", "Ascend310P3")]], || {
        ok!(aclrtSetDevice(0));
        let staging = pinned(64, 0);
        copy(null_mut(), staging, filled(64, 1), 64);
        let done = record(null_mut());
        ok!(aclrtSetDevice(1));
        ok!(aclrtStreamWaitEvent(null_mut(), done));
        copy(null_mut(), fresh(64), staging, 64);
        sync(null_mut());
    });
    newer.assert_silent();
    older.assert(0, &["ascend-sim: race: read after write"]);
}

#[test]
fn older_releases_need_pinned_and_aligned_memory_for_queued_copies() {
    let [newer, older] = run([&[], &[("ASCEND_SIM_CANN", "8.1")]], || {
        ok!(aclrtSetDevice(0));
        copy(null_mut(), at(fresh(64), 4), pinned(8, 0), 8);
        copy(null_mut(), fresh(8), [0u8; 8].as_mut_ptr().cast(), 8);
    });
    newer.assert_silent();
    older.assert(0, &["ascend-sim: misaligned: ", "pageable"]);
}

#[test]
fn a_forked_child_is_refused_and_does_not_hang() {
    let [child] = run([&[]], || {
        ok!(aclrtSetDevice(0));
        let _gate = gate(null_mut());
        let mut status = 0;
        unsafe {
            match libc::fork() {
                0 => libc::exit((call!(aclrtSynchronizeDevice()) == ACL_SUCCESS).into()),
                child => libc::waitpid(child, &mut status, 0),
            };
        }
        assert_eq!(status, 0);
    });
    child.assert(0, &["ascend-sim: fork: aclrtSynchronizeDevice"]);
}

#[test]
fn exit_with_work_queued_is_clean_and_completes_the_trace() {
    let path = format!("{}/exit-trace-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let [child] = run([&[("ASCEND_SIM_TRACE", &path)]], || {
        ok!(aclrtSetDevice(0));
        let blocked = stream();
        std::mem::forget(gate(blocked));
        fill(blocked, fresh(8), 0, 8);
        fill(stream(), fresh(8), 0, 8);
    });
    child.assert_silent();
    let events: Vec<serde_json::Value> =
        serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    std::fs::remove_file(path).unwrap();
    assert_eq!(events.iter().filter(|event| event["name"] == "aclrtMemsetAsync").count(), 1);
}

#[test]
fn the_configuration_file_can_name_a_default_device() {
    let [child] = run([&[]], || {
        let path = format!("{}/acl-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
        let name = std::ffi::CString::new(path.clone()).unwrap();
        assert_eq!(call!(aclInit(name.as_ptr())), ACL_ERROR_INVALID_FILE);
        std::fs::write(&path, "{").unwrap();
        assert_eq!(call!(aclInit(name.as_ptr())), ACL_ERROR_PARSE_FILE);
        std::fs::write(&path, r#"{"defaultDevice": {"default_device": "3"}}"#).unwrap();
        ok!(aclInit(name.as_ptr()));
        std::fs::remove_file(path).unwrap();
        let mut device = 0;
        ok!(aclrtGetDevice(&mut device));
        assert_eq!(device, 3);
        ok!(aclFinalize());
        assert_eq!(call!(aclInit(null())), ACL_ERROR_INVALID_PARAM);
    });
    child.assert_silent();
}

#[test]
fn untouched_memory_costs_no_ram() {
    let [child] = run([&[]], || {
        ok!(aclrtSetDevice(0));
        for _ in 0..500 {
            ok!(aclrtMemset(fresh(64 << 20), 1, 0, 1));
            assert_ne!(host(make!(aclrtMallocHost(4 << 20)), 1), [0]);
        }
        let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
        let resident: usize = pages.split(' ').nth(1).unwrap().parse().unwrap();
        assert!(resident < 50_000, "{resident} pages");
    });
    child.assert_silent();
}

#[test]
#[cfg(feature = "ops")]
fn saturation_is_detected_on_streams_that_ask() {
    let [ended] = run([&[]], || {
        ok!(aclrtSetDevice(0));
        ok!(aclrtSetDeviceSatMode(aclrtFloatOverflowMode::ACL_RT_OVERFLOW_MODE_SATURATION));
        let (stream, status) = (stream(), fresh(64));
        let overflowed = || {
            ok!(aclrtGetOverflowStatus(status, 64, stream));
            sync(stream);
            read(status, 64)[0]
        };
        // Both bytes of the f16 are `byte`: 0x3c3c is about 1, and 0x7070 about 9000.
        let square = |byte| {
            let (kind, format) = (aclDataType::ACL_FLOAT16, aclFormat::ACL_FORMAT_ND);
            let tensor = |data| call!(aclCreateTensor(&1, 1, kind, &1, 0, format, &1, 1, data));
            let (x, y, mut size, mut executor) =
                (tensor(filled(2, byte)), tensor(fresh(2)), 0, null_mut());
            ok!(aclnnMulGetWorkspaceSize(x, x, y, &mut size, &mut executor));
            ok!(aclnnMul(fresh(size as usize), size, executor, stream));
        };
        square(0x70);
        ok!(aclrtSetStreamOverflowSwitch(stream, 1));
        square(0x3c);
        assert_eq!(overflowed(), 0);
        square(0x70);
        assert_eq!(overflowed(), 1);
        ok!(aclrtResetOverflowStatus(stream));
        assert_eq!(overflowed(), 0);
        let mut switch = 0;
        ok!(aclrtGetStreamOverflowSwitch(stream, &mut switch));
        assert_eq!(switch, 1);
    });
    ended.assert_silent();
}

#[test]
fn an_exit_handler_can_wait_and_free() {
    const SIZE: usize = 4 << 20;
    static MEMORY: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    extern "C" fn clean_up() {
        let memory = MEMORY.load(Relaxed);
        sync(null_mut());
        assert_eq!(read(at(memory, SIZE - 1), 1), [7]);
        ok!(aclrtFree(memory));
        ok!(aclrtResetDevice(0));
    }
    let [ended] = run([&[("ASCEND_SIM_LEAKS", "1")]], || {
        // As a C++ global's destructor is, it is registered before the first call.
        unsafe { libc::atexit(clean_up) };
        unsafe { libc::alarm(60) };
        ok!(aclrtSetDevice(0));
        MEMORY.store(fresh(SIZE), Relaxed);
        fill(null_mut(), MEMORY.load(Relaxed), 7, SIZE);
    });
    ended.assert_silent();
}

#[test]
fn exit_checks_large_copies_and_touches_no_memory_of_the_program() {
    const SIZE: usize = 4 << 20;
    let [ended] = run([&[]], || {
        ok!(aclrtSetDevice(0));
        let (memory, mut block) = (filled(SIZE, 0), vec![0_u8; 64 << 20]);
        let page = block.as_mut_ptr().map_addr(|address| address.next_multiple_of(1 << 16));
        ok!(aclrtHostRegisterV2(page.cast(), 4096, ACL_HOST_REG_PINNED));
        copy(stream(), page.cast(), memory, 4096);
        fill(stream(), memory, 1, SIZE);
    });
    ended.assert(0, &["ascend-sim: race: write after read"]);
}
